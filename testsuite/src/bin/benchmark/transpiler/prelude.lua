-- The parts of Lox's library that Lua has no single expression for. They are globals, because a chunk may have only
-- 200 locals, and the largest benchmarks need nearly all of them.

new_table = require("table.new")

-- Lua's own format has only 14 digits.
function format_value(value)
  if type(value) ~= "number" then return tostring(value) end
  for precision = 15, 17 do
    local text = string.format("%." .. precision .. "g", value)
    if precision == 17 or tonumber(text) == value then return text end
  end
end

function round(number) return math.floor(number + 0.5) end

-- A nil element would end the list, so false replaces it.
function new_list(length, value)
  local list = new_table(length, 0)
  for index = 1, length do list[index] = value or false end
  return list
end

function append(list, value) list[#list + 1] = value end

function find_index(list, value)
  for index = 1, #list do
    if list[index] == value then return index - 1 end
  end
  return -1
end

function slice(list, first, last)
  local result = {}
  for index = first + 1, math.min(last, #list) do append(result, list[index]) end
  return result
end

function map(list, transform)
  local result = new_table(#list, 0)
  for index = 1, #list do result[index] = transform(list[index]) end
  return result
end

function filter(list, predicate)
  local result = {}
  for _, value in ipairs(list) do
    if predicate(value) then append(result, value) end
  end
  return result
end

function reverse(list)
  local length = #list
  for index = 1, length / 2 do list[index], list[length + 1 - index] = list[length + 1 - index], list[index] end
end

function remove(entries, key)
  local value = entries[key]
  entries[key] = nil
  return value
end

function count_keys(entries)
  local count = 0
  for _ in pairs(entries) do count = count + 1 end
  return count
end

function list_keys(entries)
  local result = {}
  for key in pairs(entries) do append(result, key) end
  return result
end

function list_values(entries)
  local result = {}
  for _, value in pairs(entries) do append(result, value) end
  return result
end

function get_character(text, index) return string.sub(text, index + 1, index + 1) end

function starts_with(text, prefix) return string.sub(text, 1, #prefix) == prefix end

function ends_with(text, suffix) return string.sub(text, #text - #suffix + 1) == suffix end

function split(text, separator)
  local result, start = {}, 1
  while true do
    local first, last = string.find(text, separator, start, true)
    append(result, string.sub(text, start, first and first - 1))
    if not first then return result end
    start = last + 1
  end
end
