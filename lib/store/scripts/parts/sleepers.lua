-- Keyed entities that sleep, by name, and the time of each sleeper's first timer, by its region and its name.
local KEYED, ALARMS = PREFIX .. 'keyed', PREFIX .. 'alarms'

-- Moves a sleeper's row to the inbox of its region. That is empty if nothing is stored, or the avatar is not asleep there.
local function wake(region, name, id)
  local row
  if isPlayer(name) then
    local home, stored = (call('HGET', AVATARS, name) or ''):match('^(%d+) (.*)$')
    if home == region and not lentAs(stored) then
      row = stored
      call('HSET', AVATARS, name, home .. ' *' .. id)
    end
  else
    row = call('HGET', KEYED, name)
    if lentAs(row) then row = nil end
    call('HSET', KEYED, name, '*' .. id)
  end
  if row then call('ZREM', ALARMS, region .. ' ' .. name) end
  local instance = row and instanceIn(row)
  deliver(region, 'K' .. cjson.encode({ id, row or '', instance and partitionOf(instance) == SELF and not isEnterable(instance) or nil }))
end

local function setAlarm(atMs, alarm)
  local partition = partitionOf(alarm:match('^%d+'))
  if partition == SELF then call('ZADD', ALARMS, atMs, alarm) else enqueue(partition, { 'alarm', atMs, alarm }) end
end

local function ringAlarms(now)
  local due = call('ZRANGEBYSCORE', ALARMS, '-inf', digits(now + LIMITS.alarmLeadMs), 'LIMIT', 0, LIMITS.alarmsPerBeat)
  for _, alarm in ipairs(due) do
    local region, name = alarm:match('^(%d+) (.*)$')
    call('ZREM', ALARMS, alarm)
    deliver(region, 'W' .. name)
  end
end
