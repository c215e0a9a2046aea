-- One exchange of the sharing protocol. Member.java gives the idea, Request.java and Reply.java the arguments and the
-- answer, and docs/many-instances.md the layout. Times are milliseconds. It is safe to run twice or late.
local LAYOUT, PROMISE, BATCH_BYTES, MOST_ENTRIES = '1', 2000, 64, 512
local key = KEYS[1]

local function parse(lines)
  local members = {}
  for id, state, ends, giveUp, lease, format in string.gmatch(lines, '(%S+) (%a+) (%d+) (%d+) (%d+) (%S*)\n') do
    members[id] = {state = state, ends = tonumber(ends), giveUp = tonumber(giveUp), lease = lease, format = format}
  end
  return members
end

local function differ(a, b)
  return a.lease ~= b.lease or (a.format ~= '' and b.format ~= '' and a.format ~= b.format)
end

local me, caller = next(parse(ARGV[1]))
local callerServer, callerEpoch, position, known, outbox = ARGV[2], ARGV[3], tonumber(ARGV[4]), ARGV[5], ARGV[6]
local renew, leave = ARGV[7] == 'true', ARGV[8] == 'true'
local overlap, chunkBytes, logBytes = tonumber(ARGV[9]), tonumber(ARGV[10]), tonumber(ARGV[11])

-- The replication id changes with every restart and promotion, either of which may have lost writes.
local info = redis.pcall('INFO', 'replication')
if type(info) ~= 'string' then
  return redis.error_reply('ERR the INFO command is refused; allow it, in an ACL with +info')
end
local server = string.match(info, 'master_replid:(%x+)')
if not server or not string.find(info, 'role:master', 1, true) then
  return redis.error_reply('ERR the server is not a primary with a replication id')
end
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local stored = redis.call('HMGET', key, 'layout', 'server', 'epoch', 'born', 'settled', 'log', 'members')
if stored[1] and stored[1] ~= LAYOUT then
  return redis.error_reply('ERR the hash of this guard has layout ' .. stored[1] .. ', and this release knows ' .. LAYOUT)
end
local epoch, born, everSettled = stored[3], tonumber(stored[4]), stored[5] == '1'
local first, last, bytes, trimmedAt = string.match(stored[6] or '', '(%d+) (%d+) (%d+) (%d+)')
first, last, bytes, trimmedAt = tonumber(first), tonumber(last), tonumber(bytes), tonumber(trimmedAt)
local members = parse(stored[7] or '')
local restart = stored[2] ~= server or not (epoch and born and stored[5] and first and stored[7])
local changed = false

for id, member in pairs(members) do
  if stored[2] ~= server then
    member.ends = now -- It was a time on another clock.
  elseif now - member.ends > member.giveUp then
    members[id], changed = nil, true
    restart = restart or member.state ~= 'left'
  end
end

-- A member that has left is remembered for a while, so that its late calls do not bring it back.
local active = not (members[me] and members[me].state == 'left')
if active then
  if members[me] and caller.format == '' then
    caller.format = members[me].format
  end
  -- Filters are built only once an epoch has settled. Until then, it is as good as a new one.
  restart = restart or (everSettled and (renew or (callerEpoch ~= '' and callerEpoch ~= epoch)))
  restart = restart or (callerEpoch == epoch and position > last) -- An older copy of the hash was restored.
  if leave and not restart and callerEpoch == epoch then
    for _, member in pairs(members) do
      restart = restart or (everSettled and member.state ~= 'left' and differ(member, caller))
    end
    caller.state, caller.ends = 'left', now
    members[me], changed = caller, true
  end
end

if restart then
  epoch, born, everSettled = time[1] .. '.' .. time[2] .. '-' .. me, now, false
  first, last, bytes, trimmedAt = 0, 0, 0, 0
  for _, member in pairs(members) do
    member.state = member.state == 'left' and 'left' or 'overdue'
  end
end
if callerEpoch ~= epoch then
  position = 0
end

if active and caller.state ~= 'left' then
  local before = members[me]
  local promise = caller.state == 'promised' and caller.ends or 0
  if before and before.state == 'promised' then
    promise = math.max(promise, before.ends)
  end
  if callerEpoch == epoch and promise > now then
    caller.state, caller.ends = 'promised', promise
  else
    caller.state, caller.ends = 'overdue', now
  end
  members[me] = caller
  changed = changed or not before or before.state ~= caller.state or before.ends ~= caller.ends
      or before.format ~= caller.format
  if callerEpoch ~= epoch then
    for id, member in pairs(parse(known)) do
      member.state, member.ends = 'overdue', callerServer == server and member.ends or now
      if not members[id] and now - member.ends <= member.giveUp then
        members[id], changed = member, true
      end
    end
  end
end

local settled, model = now - born > PROMISE, nil
local all, listed = {}, {}
for id, member in pairs(members) do
  local state = member.state == 'promised' and member.ends <= now and 'overdue' or member.state
  local line = string.format('%s %s %d %d %s %s\n', id, state, member.ends, member.giveUp, member.lease, member.format)
  all[#all + 1] = line
  if state ~= 'left' then
    listed[#listed + 1] = line
    settled = settled and state == 'promised' and not (model and differ(model, member))
    model = (model and model.format ~= '') and model or member
  end
end
table.sort(all)
table.sort(listed)
if settled and not everSettled then
  everSettled, changed = true, true
end

local function entry(number)
  local value = redis.call('HGET', key, number)
  if not value then
    redis.call('UNLINK', key)
    error({err = 'ERR an entry of the log was deleted; starting anew'})
  end
  local _, header, writtenAt, author = string.find(value, '^(%d+) (%S+) ')
  return value, header, tonumber(writtenAt), author
end

local missedAt = position < first and trimmedAt or 0
position = math.max(position, first)
local hashes, read, stop = {}, 0, math.min(last, position + MOST_ENTRIES)
while position < stop and read < chunkBytes do
  local value, header, _, author = entry(position)
  if author ~= me then
    hashes[#hashes + 1] = string.sub(value, header + 1)
  end
  position, read = position + 1, read + #value - header
end
local unread = position < last

local append = active and outbox ~= ''
if restart or changed or append then
  local oldFirst = first
  bytes = bytes + (append and #outbox + BATCH_BYTES or 0)
  while first < last and (bytes > logBytes or first - oldFirst < MOST_ENTRIES) do
    local value, header, writtenAt = entry(first)
    if bytes <= logBytes and now - writtenAt <= overlap then
      break
    end
    first, bytes, trimmedAt = first + 1, bytes - (#value - header) - BATCH_BYTES, writtenAt
  end
  local fields = {}
  if append then
    fields = {last, string.format('%d %s ', now, me) .. outbox}
    last = last + 1
    position = unread and position or last
  end
  -- A script is not rolled back, so one command writes all that matters, and is the one that a full server refuses.
  if restart then
    redis.call('UNLINK', key)
  end
  redis.call('HSET', key, 'layout', LAYOUT, 'server', server, 'epoch', epoch, 'born', string.format('%d', born),
      'settled', everSettled and '1' or '0', 'log', string.format('%d %d %d %d', first, last, bytes, trimmedAt),
      'members', table.concat(all), unpack(fields))
  for number = oldFirst, first - 1 do
    redis.call('HDEL', key, number)
  end
end

return {server, epoch, now, position, missedAt, unread and 1 or 0, settled and 1 or 0, table.concat(listed),
    table.concat(hashes)}
