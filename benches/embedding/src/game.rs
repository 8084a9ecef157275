//! A game's tick: the scripts of many entities steer the host's bodies with the host's vectors.

use cheney_vm::{HostObject, Jit, Value, Vm};

use crate::{Result, Round, Vec2};

pub const ENTITIES: u32 = 10_000;

/// What the host's physics knows of an entity.
#[derive(HostObject)]
#[host(get, set)]
pub struct Body {
    pub position: Vec2,
    pub velocity: Vec2,
    pub health: f64,
    #[host(skip)]
    _name: String,
}

impl Body {
    pub fn new(id: u32) -> Body {
        let position = Vec2 { x: f64::from(id % 100), y: f64::from(id / 100) };
        Body { position, velocity: Vec2 { x: 1.0, y: 0.5 }, health: 100.0, _name: format!("#{id}") }
    }
}

const LOX: &str = "
class Chaser {
  init(body, prey) { this.body = body; this.prey = prey; }
  update(dt) {
    var body = this.body;
    var toward = this.prey.position - body.position;
    var distance = toward.length();
    if (distance > 1) body.velocity = toward * (3 / distance); else this.prey.health -= dt;
    body.position += body.velocity * dt;
    return 1;
  }
}

class Wanderer {
  init(body) { this.body = body; this.age = 0; }
  update(dt) {
    var body = this.body;
    var at = body.position;
    var speed = body.velocity;
    if (at.x < 0 or at.x > 100) speed = Vec2(-speed.x, speed.y);
    if (at.y < 0 or at.y > 100) speed = Vec2(speed.x, -speed.y);
    body.velocity = speed;
    body.position = at + speed * dt;
    this.age += dt;
    if (body.health < 100) body.health = math.min(100, body.health + dt);
    return 1;
  }
}

var entities = [];
for (var id in range(count)) {
  var body = spawn(id);
  entities.push(id % 3 == 2 and Chaser(body, entities[id - 1].body) or Wanderer(body));
}

fun update(entity, dt) { return entity.update(dt); }

fun tick(dt) {
  var updated = 0;
  for (var entity in entities) updated += entity.update(dt);
  return updated;
}";

#[cfg(feature = "mlua")]
const LUA: &str = "
local Chaser, Wanderer = {}, {}
Chaser.__index, Wanderer.__index = Chaser, Wanderer

function Chaser:update(dt)
  local body = self.body
  local toward = self.prey.position - body.position
  local distance = toward:length()
  if distance > 1 then body.velocity = toward * (3 / distance) else self.prey.health = self.prey.health - dt end
  body.position = body.position + body.velocity * dt
  return 1
end

function Wanderer:update(dt)
  local body = self.body
  local at, speed = body.position, body.velocity
  if at.x < 0 or at.x > 100 then speed = Vec2(-speed.x, speed.y) end
  if at.y < 0 or at.y > 100 then speed = Vec2(speed.x, -speed.y) end
  body.velocity = speed
  body.position = at + speed * dt
  self.age = self.age + dt
  if body.health < 100 then body.health = math.min(100, body.health + dt) end
  return 1
end

entities = {}
for id = 0, count - 1 do
  local body = spawn(id)
  entities[id + 1] = id % 3 == 2 and setmetatable({body = body, prey = entities[id].body}, Chaser)
    or setmetatable({body = body, age = 0}, Wanderer)
end

function update(entity, dt) return entity:update(dt) end

function tick(dt)
  local updated = 0
  for _, entity in ipairs(entities) do updated = updated + entity:update(dt) end
  return updated
end";

const FRAME: f64 = 1.0 / 60.0;

/// Which side has the loop over the entities.
#[derive(Clone, Copy)]
pub enum Loop {
    InScript,
    InHost,
}

pub fn with_cheney(jit: Jit, side: Loop) -> Result<Round> {
    let mut vm = Vm::builder().jit(jit).build()?;
    vm.register_type::<Vec2>()?;
    vm.register("spawn", Body::new)?;
    vm.register_value("count", ENTITIES)?;
    vm.eval::<()>(LOX)?;
    let (tick, update): (Value, Value) = (vm.global("tick")?, vm.global("update")?);
    let entities: Vec<Value> = vm.global("entities")?;
    Ok(Box::new(move || match side {
        Loop::InScript => Ok(vm.call(&tick, (FRAME,))?),
        Loop::InHost => entities.iter().map(|it| Ok(vm.call::<f64>(&update, (it, FRAME))?)).sum(),
    }))
}

#[cfg(feature = "mlua")]
pub fn with_mlua(lua: mlua::Lua, side: Loop) -> Result<Round> {
    use mlua::{Function, Table};

    crate::with_mlua::add_vectors(&lua)?;
    lua.globals().set("spawn", lua.create_function(|_, id: u32| Ok(Body::new(id)))?)?;
    lua.globals().set("count", ENTITIES)?;
    lua.load(LUA).exec()?;
    let (tick, update): (Function, Function) =
        (lua.globals().get("tick")?, lua.globals().get("update")?);
    let entities: Vec<Table> = lua.globals().get("entities")?;
    Ok(Box::new(move || {
        let _state = &lua;
        match side {
            Loop::InScript => Ok(tick.call(FRAME)?),
            Loop::InHost => entities.iter().map(|it| Ok(update.call::<f64>((it, FRAME))?)).sum(),
        }
    }))
}
