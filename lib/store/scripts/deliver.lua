#!lua
-- uses: regions instances logs routing sleepers answers histories
-- Carries out a batch of another partition's queue, but for what it has had already. A WAIT follows.
local source, sourceEra, first, stampBefore = takeText(), takeInteger(), takeInteger(), takeText()
local entries = takeList(takeText)
local now = beginCurrent()
-- Zones of the old schema may still be running here.
if sourceEra > (era or 0) then return 'early' end
local cursors = PREFIX .. 'cursors'
local cursor, lastStamp = (call('HGET', cursors, source) or '0 '):match('^(%d+) (%d*)$')
local had = tonumber(cursor) - first
local stampAtCursor = had == 0 and stampBefore or entries[had] and entries[had]:match('^%d+')
if had < 0 or (stampAtCursor and stampAtCursor ~= lastStamp) then return { -1, '' } end
if had >= #entries then return { first + had, lastStamp } end

local ORDERS = {
  post = route, move = travel, logout = logOut, alarm = setAlarm, unname = unname, append = append, bury = bury,
  answer = settleAsk, history = appendHistory, erase = erase,
  forget = function(id) call('HDEL', DIRECTORY, id) end,
  owner = function(index, epoch, owner, itsEra)
    if tonumber(itsEra) < (era or 0) then return end
    writeRegion(index, { epoch = tonumber(epoch), owner = owner ~= '' and owner or nil, mark = 0 })
    revise('r' .. index, now)
  end,
}
for i = had + 1, #entries do
  local entryStamp, text = entries[i]:match('^(%d+) (.*)$')
  local order = cjson.decode(text)
  ORDERS[order[1]](unpack(order, 2))
  lastStamp = entryStamp
end
call('HSET', cursors, source, digits(first + #entries) .. ' ' .. lastStamp)
return { first + #entries, lastStamp }
