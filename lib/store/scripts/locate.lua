#!lua flags=no-writes
-- uses: logs routing
return takeList(function()
  local id = takeText()
  if isPlayer(id) then id = (readPlayer(id) or {}).id end
  return { id or '', id and call('HGET', DIRECTORY, id) or '' }
end)
