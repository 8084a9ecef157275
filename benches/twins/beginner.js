// Top-level loops and `if` chains on strings.
"use strict";
let x = 0, y = 0, facing = "north", weather = "sun";
let dice = 1, energy = 0, turns = 0;

for (let day = 0; day < 9500; day++) {
  for (let hour = 0; hour < 1000; hour++) {
    dice = dice * 3 + day;
    while (dice >= 10007) dice -= 10007;

    if (dice < 3000) {
      turns++;
      if (facing === "north") facing = "east";
      else if (facing === "east") facing = "south";
      else if (facing === "south") facing = "west";
      else facing = "north";
    }

    if (facing === "north") y++;
    else if (facing === "east") x++;
    else if (facing === "south") y--;
    else if (facing === "west") x--;

    if (weather === "sun") {
      energy += 3;
      if (dice > 9000) weather = "cloud";
    } else if (weather === "cloud") {
      energy += 1;
      if (dice > 7000) weather = "rain";
    } else if (weather === "rain") {
      energy -= 2;
      if (dice > 8000) weather = "sun";
    }
  }
}

console.log(x);
console.log(y);
console.log(turns % 999983);
console.log(energy % 999983);
console.log(`${facing} in the ${weather}`);
