-- Fences and releases, as package cell defines them. ARGV is the feed's channel,
-- this process's name and the life of a fence, and then an order for each key:
-- 'f' or 'r', '!' to announce it, and the writer.
local FENCE = '\248'

local fences, news = {}, {ARGV[2]}
for i, cell in ipairs(redis.call('MGET', unpack(KEYS))) do
  local key, order = KEYS[i], ARGV[i + 3]
  local writer = order:sub(3)
  local writers = fences[key] or cell and #cell % 16 == 1 and cell:sub(1, 1) == FENCE and cell:sub(2) or ''
  for at = 1, #writers, 16 do
    if writers:sub(at, at + 15) == writer then
      writers = writers:sub(1, at - 1) .. writers:sub(at + 16)
      break
    end
  end
  fences[key] = order:sub(1, 1) == 'f' and writers .. writer or writers
  if order:sub(2, 2) == '!' then
    news[#news + 1] = key
  end
end

-- A full Redis allows PEXPIRE, and any write after it. DEL comes last, because a slot
-- that is migrating refuses a key once it has been deleted.
redis.call('PEXPIRE', KEYS[1], ARGV[3])
local cleared = {}
for key, writers in pairs(fences) do
  if writers == '' then
    cleared[#cleared + 1] = key
  else
    redis.call('SET', key, FENCE .. writers, 'PX', ARGV[3])
  end
end
if #cleared > 0 then
  redis.call('DEL', unpack(cleared))
end
if #news > 1 then
  redis.call('PUBLISH', ARGV[1], table.concat(news, '\n'))
end
return 0
