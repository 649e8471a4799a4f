-- Files entries in inboxes and mailboxes. entries.ts says what an entry is.
-- A place, in the directory, is a region, a player, or > and the partition to which the entity has gone. A post's target
-- is an id, a player, or @ and a region. A player's name comes as a JSON string, and its quotes tell it from a number.
local DIRECTORY, PLAYERS, AVATARS = PREFIX .. 'directory', PREFIX .. 'players', PREFIX .. 'avatars'
-- By entity: the other partitions that point to where it has gone, each between commas.
local TRAILS = PREFIX .. 'trails'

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
  -- That of a player's name.
  post.home = tonumber(flags:match('%d+'))
  return post
end

-- A player is [id, session, connection]. Format 1 had numbers there, and this has text.
local function readPlayer(player)
  local text = call('HGET', PLAYERS, player)
  if not text then return nil end
  local id, session, connection = unpack(cjson.decode(text))
  return { id = type(id) == 'number' and digits(id) or id, session = tonumber(session), connection = tonumber(connection) }
end

-- An entity's place in this partition, or else the partition to try next. Neither if it does not exist.
local function find(id)
  local place = call('HGET', DIRECTORY, id)
  if PARTITIONS == 1 or (place and place:sub(1, 1) ~= '>') then return place end
  local partition = tonumber(place and place:sub(2) or tonumber(id) % PARTITIONS)
  return false, partition ~= SELF and partition
end

-- Leaves a pointer, and returns the trail that goes with the entity.
local function depart(id, partition)
  local trail = call('HGET', TRAILS, id) or ''
  call('HDEL', TRAILS, id)
  call('HSET', DIRECTORY, id, '>' .. digits(partition))
  return trail .. ',' .. digits(SELF) .. ','
end

local function arrive(id, trail)
  if trail then call('HSET', TRAILS, id, (trail:gsub(',' .. digits(SELF) .. ',', ''))) end
end

local function despawn(id)
  call('HDEL', DIRECTORY, id)
  local trail = PARTITIONS > 1 and call('HGET', TRAILS, id)
  if not trail then return end
  call('HDEL', TRAILS, id)
  for partition in trail:gmatch('%d+') do enqueue(tonumber(partition), { 'forget', id }) end
end

-- What is remembered of all that back ends have sent to an id or a name.
local function dropTraces(address)
  local traces = PREFIX .. 'traces:' .. address
  for _, name in ipairs(call('ZRANGE', traces, 0, -1)) do call('DEL', PREFIX .. name) end
  call('DEL', traces)
end

-- Forgets a player at the home of the name. With `andTraces`, also what a back end has sent there.
local function unname(player, id, home, andTraces)
  if home ~= SELF then return enqueue(home, { 'unname', player, id, home, andTraces }) end
  if (readPlayer(player) or {}).id == id then call('HDEL', PLAYERS, player) end
  if andTraces then dropTraces(player) end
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

-- Takes an entity's `row` to its instance: the one with its `name`, which is in `bucket`, or the one in the row. If there
-- is none, it goes to `region`. The entries of `mail` follow it. One that is `waking` enters no instance that is closing.
local function travel(move)
  local id = move.id
  local function isElsewhere(partition)
    if partition == SELF then return false end
    move.trail = depart(id, partition)
    enqueue(partition, { 'move', move })
    return true
  end
  arrive(id, move.trail)
  local instance = not move.tag and not move.name and instanceIn(move.row)
  if not move.tag and (instance or move.name) then
    if isElsewhere(move.bucket and move.bucket % PARTITIONS or partitionOf(instance)) then return end
    if move.name then instance = move.opens and enter(move.name, move.bucket, move.most) or (not move.opens and call('HGET', INSTANCE_IDS, move.name)) end
    if instance and not (move.waking and isEnterable or exists)(instance) then instance = nil end
  end
  move.tag, move.region = move.tag or (move.name and not instance and 'B' or 'E'), instance or move.region
  if isElsewhere(partitionOf(move.region)) then return end
  -- The instance that it is turned back to may have gone meanwhile.
  local region = exists(move.region) and move.region or firstRegion()
  call('HSET', DIRECTORY, id, region)
  deliver(region, move.tag .. move.row)
  for _, entry in ipairs(move.mail or {}) do deliver(region, entry) end
end

-- An avatar that is put away is the region that wakes it, a space, and its row. It sleeps in that region's partition.
local function logOut(id, row, home, player, trail)
  if partitionOf(home) ~= SELF then return enqueue(partitionOf(home), { 'logout', id, row, home, player, depart(id, partitionOf(home)) }) end
  arrive(id, trail)
  call('HSET', DIRECTORY, id, player)
  call('HSET', AVATARS, player, home .. ' ' .. row)
end

local function takeMailbox(player)
  local mailbox = PREFIX .. 'mailbox:' .. player
  local mail = call('LRANGE', mailbox, 0, -1)
  call('DEL', mailbox)
  return mail
end

local function fileSession(id, place, entry)
  if not isPlayer(place) then return deliver(place, entry) end
  local avatar = call('HGET', AVATARS, place)
  if not avatar then return end
  -- If that is damaged, some region must still be given it, to file it as a dead letter.
  local region, row = avatar:match('^(%d+) (.*)$')
  -- Its region will put it back, and post the session again.
  if lentAs(row) then return deliver(region, entry) end
  call('HDEL', AVATARS, place)
  local mail = takeMailbox(place)
  mail[#mail + 1] = entry
  travel({ id = id, row = row or avatar, region = region or firstRegion(), mail = mail, waking = true })
end

-- As `find`, for a post. It puts the avatar's id in place of a player that it knows.
local function locate(post)
  if not post.to then return nil end
  if post.to:sub(1, 1) == '@' then
    local partition = partitionOf(post.to:sub(2))
    return partition == SELF and post.to:sub(2), partition ~= SELF and partition
  end
  if isPlayer(post.to) then
    if (post.home or 0) ~= SELF then return nil, post.home or 0 end
    local known = readPlayer(post.to)
    if not known then return post.kind ~= 'session' and not post.sender and post.to end
    post.to = known.id
  end
  local place, partition = find(post.to)
  local seenIn = post.kind ~= 'session' and post.seenIn
  return place or (not partition and seenIn and partitionOf(seenIn) == SELF and exists(seenIn) and seenIn), partition
end

-- Files a post, or sends it on to another partition. Returns why it could do neither, if so.
local function file(post, mayRefuse)
  local place, partition = locate(post)
  -- Pointers lead in a circle only to what has despawned, or what a shard has lost.
  post.hops = (post.hops or 0) + 1
  if partition and post.hops <= LIMITS.hops then return enqueue(partition, { 'post', post }) end
  if post.kind == 'session' then return place and fileSession(post.to, place, post.entry or 'S' .. post.body) or nil end
  if not place then return 'missing' end
  if isPlayer(place) and post.returns then return 'offline' end
  local entry = post.entry or 'L' .. post.body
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

-- A letter with no sender was accepted from the back end, and has no way back. One that is awaited, and can go neither
-- on nor back, is for some region to answer: `origin`, if it has come from this partition.
local function route(post, origin)
  local failure = file(post, post.kind == 'message' and post.sender)
  if not failure then return end
  local reason = post.kind == 'message' and failure or post.reason
  if post.kind == 'message' and post.sender then
    local entry = 'R' .. cjson.encode({ reason, post.body })
    local back = { kind = 'return', to = post.sender, wakes = post.wakesSender, awaited = post.awaited }
    back.body, back.entry, back.reason = post.body, entry, reason
    return route(back, origin)
  end
  if post.awaited then return deliver(origin or firstRegion(), 'U' .. cjson.encode({ reason or '', post.body })) end
  bury(post.body, reason)
end
