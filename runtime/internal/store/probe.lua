-- Keeps a server to the rows of one run of PostgreSQL. KEYS[1] is the server's
-- record. ARGV is our run, whether it is known to be alive, how long a run keeps
-- the server after it was last so, and how long the record lasts.
--
-- Returns the era, which is new whenever the server has changed hands or lost its
-- record, or '' if another run has the server. The record's name follows, as it
-- has reached the server.
local record, ours, alive = KEYS[1], ARGV[1], ARGV[2] == '1'

-- A full Redis allows this write, and any after it. A replica refuses it.
redis.call('PEXPIRE', record, ARGV[4])

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
-- No table's name has a NUL. A key of another type gives no fields.
-- The run is in the field life, where every build looks for it.
local run, seen, era = unpack(redis.pcall('HMGET', record, '\0life', '\0seen', '\0era'))

if run ~= ours then
  if run and (not alive or math.abs(now - seen) < tonumber(ARGV[3])) then
    return {'', record}
  end
  era = time[1] .. '.' .. time[2]
  redis.call('DEL', record)
  redis.call('HSET', record, '\0life', ours, '\0seen', 0, '\0era', era)
  redis.call('PEXPIRE', record, ARGV[4])
end
if alive then
  redis.call('HSET', record, '\0seen', now)
end
return {era, record}
