-- Rewriting pointers in place: a splay tree, in which each key that comes up is added or removed.
local seed = 1
local function random(bound)
  seed = seed * 48271 % 2147483647
  return seed % bound
end

local function newNode(key, left, right) return { key = key, left = left, right = right } end

-- Gives the tree with the key, or one of its neighbours, at the root. An empty tree is false.
local function splay(node, key)
  local header = newNode(0, false, false)
  local smaller, larger = header, header
  while key ~= node.key do
    if key < node.key then
      local child = node.left
      if child and key < child.key then
        node.left, child.right = child.right, node
        node = child
      end
      if not node.left then break end
      larger.left = node
      larger, node = node, node.left
    else
      local child = node.right
      if child and key > child.key then
        node.right, child.left = child.left, node
        node = child
      end
      if not node.right then break end
      smaller.right = node
      smaller, node = node, node.right
    end
  end
  smaller.right, larger.left = node.left, node.right
  node.left, node.right = header.right, header.left
  return node
end

local function toggle(tree, key)
  if not tree then return newNode(key, false, false) end
  local root = splay(tree, key)
  if key == root.key then
    if not root.left then return root.right end
    local joined = splay(root.left, key)
    joined.right = root.right
    return joined
  end
  local added = key < root.key and newNode(key, root.left, root) or newNode(key, root, root.right)
  if key < root.key then root.left = false else root.right = false end
  return added
end

local function totalDepth(node, depth)
  return node and depth + totalDepth(node.left, depth + 1) + totalDepth(node.right, depth + 1) or 0
end

local tree = false
for _ = 1, 800000 do tree = toggle(tree, random(1 + random(40000))) end
print(totalDepth(tree, 1))
