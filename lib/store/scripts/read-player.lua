#!lua flags=no-writes
-- uses: regions instances logs routing
return (readPlayer(takeText()) or {}).id
