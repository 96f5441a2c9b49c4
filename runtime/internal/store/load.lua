-- The readers' ops, as package cache defines them. Each op has six arguments,
-- and takes the next of KEYS.
--
-- A full Redis refuses a script's first SET and allows every later one. So an op
-- begins with its SET, and a refusal is the end of that op only.
local SEED, CLAIM, FENCE = '\245', '\246', '\248'

local function fenced(cell)
  return #cell > 1 and cell:sub(1, 1) == FENCE and #cell % 16 == 1
end

local function seed(cell)
  return #cell == 17 and cell:sub(1, 1) == SEED
end

local function set(key, cell, ttl)
  return not redis.pcall('SET', key, cell, 'PX', ttl).err
end

-- A seed lives a little longer than was asked, which spares the next readers an extension.
local function longer(ttl)
  return string.format('%d', ttl * 1.125)
end

-- The clock makes a claim that the client sends twice mint two tokens.
local time = redis.call('TIME')
local clock = struct.pack('>I4I4', time[1], time[2])

local function claim(keys, cells, token, nonce, ttl, seedTTL)
  if fenced(cells[1]) or cells[1] ~= '' and cells[1]:sub(2, 17) ~= token then
    return
  end
  token = nonce .. clock
  local claimed = CLAIM .. token
  for i = 2, #keys do
    if fenced(cells[i]) then
      return
    end
    claimed = claimed .. (seed(cells[i]) and cells[i]:sub(2) or token)
  end
  local holds = cells[1]:sub(1, 1) == CLAIM and #cells[1] == #claimed and cells[1]:sub(18) == claimed:sub(18)
  if holds or not set(keys[1], claimed, ttl) then
    return
  end
  for i = 2, #keys do
    if not seed(cells[i]) then
      set(keys[i], SEED .. token, longer(seedTTL))
    elseif redis.call('PTTL', keys[i]) < seedTTL then
      redis.call('PEXPIRE', keys[i], longer(seedTTL))
    end
  end
end

-- A release log is longer than any other. An extension is a SET, for a full Redis to refuse.
local function take(keys, cells, nonce, ttl)
  local life = longer(ttl)
  for i, cell in ipairs(cells) do
    if #cell >= 17 and cell:sub(1, 1) == SEED then
      if redis.call('PTTL', keys[i]) < ttl then
        set(keys[i], cell, life)
      end
    elseif not fenced(cell) then
      set(keys[i], SEED .. nonce .. clock, life)
    end
  end
end

local function fill(key, cell, token, value, ttl)
  if value == '' and #token == 8 then
    token = token .. cell:sub(10, 17)
  end
  if cell == '' or fenced(cell) or cell:sub(2, 17) ~= token then
    return
  end
  if (value == '' or not set(key, value, ttl)) and cell:sub(1, 1) == CLAIM then
    redis.call('DEL', key)
  end
end

local first = 1
for i = 1, #ARGV, 6 do
  local kind, count, token, value, ttl, seedTTL = unpack(ARGV, i, i + 5)
  local keys = {unpack(KEYS, first, first + count - 1)}
  first = first + count

  -- Unlike GET, MGET takes a key of another type for an absent one.
  local cells = redis.call('MGET', unpack(keys))
  for j = 1, #keys do
    cells[j] = cells[j] or ''
  end
  if kind == 'c' then
    claim(keys, cells, token, value, ttl, tonumber(seedTTL))
  elseif kind == 'k' then
    take(keys, cells, value, tonumber(seedTTL))
  else
    fill(keys[1], cells[1], token, value, ttl)
  end
end
return {}
