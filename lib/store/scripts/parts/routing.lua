-- Files entries in inboxes and mailboxes. entries.ts says what an entry is.
-- A place, in the directory, is a region or a player; a post's target is an id, a player, or @ and a region. A player's
-- name comes as a JSON string, and its quotes tell it from a number.
local DIRECTORY, PLAYERS, AVATARS = PREFIX .. 'directory', PREFIX .. 'players', PREFIX .. 'avatars'


-- While a region has woken a sleeper, a star and the id that it has there stand for its row.
local function lentAs(row)
  return row and row:match('^%*(.*)$')
end

local function isPlayer(place)
  return place:sub(1, 1) == '"'
end

local function takePost()
  local post = { kind = takeText() }
  post.to = takeOptional(takeText)
  post.body = takeText()
  post.sender = takeOptional(takeText)
  post.seenIn = takeOptional(takeText)
  local flags = takeText()
  post.returns, post.wakes, post.wakesSender, post.awaited = flags:find('r'), flags:find('w'), flags:find('S'), flags:find('A')
  return post
end

-- A player is [id, session, connection]. Format 1 had numbers there, and this has text.
local function readPlayer(player)
  local text = call('HGET', PLAYERS, player)
  if not text then return nil end
  local id, session, connection = unpack(cjson.decode(text))
  return { id = type(id) == 'number' and digits(id) or id, session = tonumber(session), connection = tonumber(connection) }
end

local function deliver(region, entry)
  local queue = 'inbox:' .. region
  call('RPUSH', PREFIX .. queue, entry)
  atEnd('unread ' .. region, function()
    call('HSET', PREFIX .. 'unread', region, digits(startOf(queue) + lengthOf(queue)))
  end)
  ring(queue)
  if isInstance(region) then atEnd('rouse ' .. region, function() rouse(region) end) end
end

-- Notes where an entity now lives, and tells that region.
local function admit(id, region, entry)
  call('HSET', DIRECTORY, id, region)
  deliver(region, entry)
end

-- The same for an avatar, followed by the mail that waited for it.
local function settle(id, player, region, firstEntry)
  admit(id, region, firstEntry)
  local mailbox = PREFIX .. 'mailbox:' .. player
  for _, entry in ipairs(call('LRANGE', mailbox, 0, -1)) do deliver(region, entry) end
  call('DEL', mailbox)
  ring('login:' .. player)
end

local function routeSession(id, entry)
  local place = id and call('HGET', DIRECTORY, id)
  if not place then return end
  if isPlayer(place) then
    local player = place
    -- An avatar that is put away is its region, a space, and its row.
    local avatar = call('HGET', AVATARS, player)
    if not avatar then return end
    -- If that is damaged, some region must still be given it, to file it as a dead letter.
    local region, row = avatar:match('^(%d+) (.*)$')
    place = region or '0'
    -- Its region will put it back, and post the session again.
    if lentAs(row) then return deliver(place, entry) end
    call('HDEL', AVATARS, player)
    local instance = row and instanceIn(row)
    if instance and isEnterable(instance) then place = instance end
    settle(id, player, place, 'E' .. (row or avatar))
  end
  deliver(place, entry)
end

local function locate(post)
  if not post.to then return nil end
  if post.to:sub(1, 1) == '@' then return post.to:sub(2) end
  if not isPlayer(post.to) then
    return call('HGET', DIRECTORY, post.to) or (post.seenIn and exists(post.seenIn) and post.seenIn)
  end
  local known = readPlayer(post.to)
  if known then return call('HGET', DIRECTORY, known.id) end
  return not post.sender and post.to
end

-- Returns why the entry could not be delivered, if so.
local function routeLetter(post, entry, mayRefuse)
  local place = locate(post)
  if not place then return 'missing' end
  if isPlayer(place) and post.returns then return 'offline' end
  local home = isPlayer(place) and post.wakes and (call('HGET', AVATARS, place) or ''):match('^(%d+) ')
  if home then place, entry = home, 'O' .. cjson.encode({ place, entry }) end
  if isPlayer(place) then
    if mayRefuse and lengthOf('mailbox:' .. place) >= LIMITS.mailboxEntries then return 'full' end
    call('RPUSH', PREFIX .. 'mailbox:' .. place, entry)
  else
    if mayRefuse and lengthOf('inbox:' .. place) >= LIMITS.inboxEntries then return 'full' end
    deliver(place, entry)
  end
  return nil
end

-- A letter with no sender was accepted from the back end, and has no way back.
local function route(post, origin)
  if post.kind == 'session' then return routeSession(post.to, 'S' .. post.body) end
  local failure = routeLetter(post, 'L' .. post.body, post.kind == 'message' and post.sender)
  if not failure then return end
  local reason = post.kind == 'message' and failure or nil
  local back = reason and { to = post.sender, wakes = post.wakesSender }
  if back and not routeLetter(back, 'R' .. cjson.encode({ reason, post.body })) then return end
  if post.awaited then return deliver(origin, 'U' .. cjson.encode({ reason or '', post.body })) end
  bury(post.body, reason)
end
