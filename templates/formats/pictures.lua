-- Copies each of the authors' pictures to a name made from its content. The original name may name a
-- child, and Pandoc would store it in the Word file. `study_directory` is defined above this line.
local function read_file(path)
  local file = io.open(path, "rb")
  if not file then return nil end
  local content = file:read("a")
  file:close()
  return content
end

function Image(image)
  image.attributes["fig-alt"] = image.attributes["fig-alt"] or pandoc.utils.stringify(image.caption)
  local path = image.src:gsub("%%(%x%x)", function(code) return string.char(tonumber(code, 16)) end)
  local content = read_file(study_directory .. "/" .. path) or read_file(path)
  if not content then return nil end
  image.src = "picture-" .. pandoc.utils.sha1(content):sub(1, 12) .. (path:match("%.%w+$") or ""):lower()
  local copy = assert(io.open(image.src, "wb"))
  copy:write(content)
  copy:close()
  return image
end
