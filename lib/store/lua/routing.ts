import { ENTRY, LIMITS } from '../store.ts';
import { LOGS } from './logs.ts';
import { script } from './script.ts';

/**
 * Files entries in inboxes, mailboxes and logs, as `MemoryRouting` does. It needs `LOGS`.
 * A place, in the directory, is a region or a player; a post's target is an id or a player. Quotes tell them apart.
 */
export const ROUTING = `
local function isPlayer(place)
  return place:sub(1, 1) == '"'
end

local function takePost()
  return {
    kind = takeText(),
    to = takeOptional(takeText),
    body = takeText(),
    sender = takeOptional(takeText),
    seenIn = takeOptional(takeText),
  }
end

-- A player is [id, session, connection].
local function readPlayer(player)
  local record = call('HGET', PLAYERS, player)
  if not record then return nil end
  local id, session, connection = record:match('^%[(.-),(.-),(.-)%]$')
  return { id = id, session = tonumber(session), connection = tonumber(connection) }
end

local function deliver(region, entry)
  local queue = 'inbox:' .. region
  call('RPUSH', PREFIX .. queue, entry)
  ring(queue)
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
end

local function routeSession(id, body)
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
    call('HDEL', AVATARS, player)
    settle(id, player, place, '${ENTRY.entity}' .. (row or avatar))
  end
  deliver(place, '${ENTRY.session}' .. body)
end

local function locate(post)
  if not post.to then return nil end
  if not isPlayer(post.to) then return call('HGET', DIRECTORY, post.to) or post.seenIn end
  local known = readPlayer(post.to)
  if known then return call('HGET', DIRECTORY, known.id) end
  return not post.sender and post.to
end

-- Returns why the letter could not be delivered, if so.
local function routeLetter(post, mayRefuse)
  local place = locate(post)
  if not place then return 'missing' end
  if isPlayer(place) then
    if mayRefuse and lengthOf('mailbox:' .. place) >= ${LIMITS.mailboxEntries} then return 'full' end
    call('RPUSH', PREFIX .. 'mailbox:' .. place, '${ENTRY.letter}' .. post.body)
  else
    if mayRefuse and lengthOf('inbox:' .. place) >= ${LIMITS.inboxEntries} then return 'full' end
    deliver(place, '${ENTRY.letter}' .. post.body)
  end
  return nil
end

local function giveBack(post, failure)
  local body = withKeys('"returned":"' .. failure .. '",', post.body)
  if routeLetter({ to = post.sender, body = body }) then bury(body) end
end

-- A letter with no sender was accepted from the back end, and has no way back.
local function route(post)
  if post.kind == 'session' then return routeSession(post.to, post.body) end
  local failure = routeLetter(post, post.kind == 'message' and post.sender)
  if not failure then return end
  if post.kind == 'return' then bury(post.body) else giveBack(post, failure) end
end
`;

export const POST = script(
  'grows',
  [LOGS, ROUTING],
  `
  local post, key = takePost(), takeOptional(takeText)
  begin()
  if key and call('EXISTS', PREFIX .. 'key:' .. key) == 1 then return 'repeat' end
  local failure = routeLetter(post, true)
  if key and failure == 'full' then return failure end
  if key then call('SET', PREFIX .. 'key:' .. key, '', 'PX', '${LIMITS.keyMs}') end
  if failure then giveBack(post, failure) end
  return 'posted'
`,
);

export const HAS_PLAYER = script('reads', [], `return call('HEXISTS', PLAYERS, takeText())`);

export const LOGIN = script(
  'grows',
  [LOGS, ROUTING],
  `
  local player, newId, newRegion = takeText(), takeText(), takeText()
  local session, connection, details = takeOptional(takeInteger), takeOptional(takeInteger), takeText()
  local now = begin()
  local known = readPlayer(player)
  if known and (known.session > (session or math.huge) or known.connection > (connection or math.huge)) then
    return 'replaced'
  end
  connection = connection or math.max((known and known.connection or 0) + 1, (session or 0) + 1, now)
  local id, sessionText, connectionText = known and known.id or newId, digits(session or connection), digits(connection)
  local admission = '[' .. id .. ',' .. sessionText .. ',' .. connectionText .. ']'
  call('HSET', PLAYERS, player, admission)
  local body = '{"id":' .. id .. ',"session":' .. sessionText .. ',"connection":' .. connectionText
    .. ',"create":' .. tostring(not known) .. ',' .. details:sub(2)
  if known then routeSession(id, body) else settle(id, player, newRegion, '${ENTRY.session}' .. body) end
  return admission
`,
);
