-- Asks for SKUs that do not exist, each once. They fall between the stored ones, all over the index.
local n = 0

function request()
  n = n + 1
  return wrk.format("GET", "/api/products/SKU-" .. (n * 7919 % 1000000) .. "-" .. n)
end
