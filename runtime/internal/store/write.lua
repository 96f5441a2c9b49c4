-- The writers' ops, as package cache defines them. ARGV is the feed's channel, this
-- process's name and the life of a fence, and then an op for each key: its
-- letter, '!' to announce it, the writer, and what else it needs. Returns an answer
-- for each key.
--
-- Every build must be able to read a fence, so a sole writer's reservation is its expiry:
-- later than any other fence's, and different each time. Whoever touches the fence next
-- gives it the usual one.
local SEED, FENCE = '\245', '\248'

local time
local function clock()
  time = time or redis.call('TIME')
  return time
end

local function newReservation()
  if not redis.REDIS_VERSION_NUM then -- before Redis 7, an expiry cannot be read back
    return nil
  end
  local seconds, micros = unpack(clock())
  return string.format('%d', seconds * 1000 + 2 * ARGV[3] + seconds % 10 * 1000000 + micros)
end

-- A full Redis refuses these, as they come before any other write.
local function set(key, cell, ttl)
  return not redis.pcall('SET', key, cell, 'PX', ttl).err
end

local function ensureSeed(key, cell, writer, ttl)
  if not cell then
    local token = writer:sub(1, 8) .. struct.pack('>I4I4', unpack(clock()))
    return set(key, SEED .. token, ttl) and token or ''
  elseif #cell ~= 17 or cell:sub(1, 1) ~= SEED then
    return ''
  elseif redis.call('PTTL', key) < tonumber(ttl) then
    set(key, cell, ttl + 1000) -- the second spares the next writers this
  end
  return cell:sub(2)
end

local function put(key, rest)
  local ttl, reservation, from = rest:match('^(%d+) (%d+) ()')
  return redis.call('PEXPIRETIME', key) == tonumber(reservation) and set(key, rest:sub(from), ttl)
end

-- logReleases returns the release log that it leaves, or false if that must go. rest is how many
-- releases to keep, and the hashes of the new ones.
local function logReleases(key, cell, rest)
  local keep, from = rest:match('^(%d+) ()')
  local hashes = rest:sub(from)
  if hashes == '' or #cell < 17 or cell:sub(1, 1) ~= SEED then
    return false
  end
  local count = #cell >= 21 and struct.unpack('>I4', cell, 18) or 0
  count = (count + #hashes / 4) % 2 ^ 32
  hashes = cell:sub(22) .. hashes
  cell = cell:sub(1, 17) .. struct.pack('>I4', count) .. hashes:sub(-4 * keep)
  return not redis.pcall('SET', key, cell, 'KEEPTTL').err and cell
end

-- without returns writers less one of them, and whether it was there.
local function without(writers, writer)
  for at = 1, #writers, 16 do
    if writers:sub(at, at + 15) == writer then
      return writers:sub(1, at - 1) .. writers:sub(at + 16), true
    end
  end
  return writers, false
end

-- writersOf returns the writers of a fence, end to end, or '' for any other cell.
local function writersOf(cell)
  local isFence = cell and #cell % 16 == 1 and cell:sub(1, 1) == FENCE
  return isFence and cell:sub(2) or ''
end

-- These are by key. fences has the writers that it is to be left with, or false if it is filled.
local fences, reservations, seedTokens, logs = {}, {}, {}, {}
-- These are the lines of the announcement, which begins with this process's name.
local released, fenced = {ARGV[2]}, {}
local answers = {}
for i, cell in ipairs(redis.call('MGET', unpack(KEYS))) do
  local key, op = KEYS[i], ARGV[i + 3]
  local kind, writer = op:sub(1, 1), op:sub(3, 18)
  local touched = fences[key] ~= nil -- by an earlier op of this call, so that cell is out of date
  if kind == 't' then
    seedTokens[key] = touched and '' or seedTokens[key] or ensureSeed(key, cell, writer, op:sub(19))
    answers[i] = seedTokens[key]
  elseif kind == 'n' then
    if cell and not touched then
      logs[key] = logReleases(key, logs[key] or cell, op:sub(3))
      fences[key] = not logs[key] and '' or nil
    end
    answers[i] = ''
  else
    local all = touched and (fences[key] or '') or writersOf(cell)
    local others, held = without(all, writer)
    local fencing = kind == 'f' or kind == 's'
    fences[key] = fencing and others .. writer or others
    reservations[key] = kind == 's' and all == '' and newReservation() or nil
    answers[i] = reservations[key] or (fencing or held) and '' or 'lost'
    if kind == 'p' and not touched and all == writer and put(key, op:sub(19)) then
      fences[key] = false
    end
    if op:sub(2, 2) == '!' then
      table.insert(fencing and fenced or released, key)
    end
  end
end

-- A full Redis allows PEXPIRE, and any write after it. DEL comes last, because a slot
-- that is migrating refuses a key once it has been deleted.
local cleared, forced = {}, false
for key, writers in pairs(fences) do
  if writers == '' then
    cleared[#cleared + 1] = key
  elseif writers then
    forced = forced or redis.call('PEXPIRE', key, ARGV[3])
    redis.call('SET', key, FENCE .. writers, reservations[key] and 'PXAT' or 'PX', reservations[key] or ARGV[3])
  end
end
if #cleared > 0 then
  redis.call('DEL', unpack(cleared))
end
if #fenced > 0 then
  table.insert(released, '\n' .. table.concat(fenced, '\n'))
end
if #released > 1 then
  redis.call('PUBLISH', ARGV[1], table.concat(released, '\n'))
end
return answers
