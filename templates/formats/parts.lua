-- Runs after Quarto's own filters: splices in tables, figures and downloads, and gives captions APA's shape.
local suffix = ({ typst = ".typ", docx = ".xml" })[FORMAT] or ".html"
local raw_format = ({ typst = "typst", docx = "openxml" })[FORMAT] or "html"
local prefix = "{{ prefix }}"

local function read_file(path)
  local file = io.open(path, "rb")
  if not file then return "" end -- a download, on paper
  local content = file:read("a")
  file:close()
  return content
end

-- For HTML, turnlens fills in these placeholders after Quarto, which would take seconds to parse the content.
local function splice_part(block)
  local span = block.content[1]
  if span and span.t == "Span" and span.classes:includes("part") then
    local path = span.attributes.file .. suffix
    return pandoc.RawBlock(raw_format, raw_format == "html" and "<!--asset:" .. path .. "-->" or read_file(path))
  end
end

local function encode_svg(path)
  return "data:image/svg+xml;base64,asset:" .. path
end

-- Embed the image here, since Quarto would copy a referenced one into _output. The region is focusable because it scrolls.
local function embed_picture(span)
  local narrow_path = span.attributes.file .. ".narrow.svg"
  local opening = '<picture class="picture" tabindex="0">'
  if read_file(narrow_path) ~= "" then
    local media = span.attributes.media or "screen and (max-width: 47rem)"
    local source = '<source media="' .. media .. '" srcset="' .. encode_svg(narrow_path) .. '">'
    opening = '<picture class="picture responsive">' .. source
  end
  local image = pandoc.Image(pandoc.utils.stringify(span), encode_svg(span.attributes.file .. ".svg"))
  return { pandoc.RawInline("html", opening), image, pandoc.RawInline("html", "</picture>") }
end

local function insert_picture(span)
  local source = span.attributes.file .. (FORMAT == "docx" and ".png" or ".svg")
  if raw_format == "html" then return embed_picture(span) end
  return pandoc.Image(pandoc.utils.stringify(span), source, "", { width = ({ typst = "6.5in", docx = "6.25in" })[FORMAT] })
end

local function wrap_in_typst(name, div)
  return { pandoc.RawBlock("typst", "#" .. name .. "["), pandoc.Div(div.content), pandoc.RawBlock("typst", "]") }
end

-- Table 1 becomes Table S1 in the supplement, and what follows it in a caption is marked as the title.
-- Typst does both for itself.
local function format_label(inlines)
  for i = 3, #inlines do
    local word, gap, number = inlines[i - 2].text, inlines[i - 1].text, inlines[i].text
    if (word == "Table" or word == "Figure") and gap == "\u{a0}" and number and number:match("^%d+$") then
      local labelled = pandoc.Inlines({ table.unpack(inlines, 1, i - 1) }) .. { pandoc.Str(prefix .. number) }
      if i == #inlines then return labelled end
      local title = pandoc.Inlines({ table.unpack(inlines, i + 1) })
      while title[1] and pandoc.utils.stringify(title[1]):match("^%s*$") and #title > 1 do title:remove(1) end
      return labelled .. { pandoc.Space(), pandoc.Span(title, { class = "caption-title" }) }
    end
  end
end

-- For Word, Quarto puts each float in a one-cell table, inside which headings cannot repeat.
local function unwrap_float(frame)
  local rows = frame.bodies[1] and frame.bodies[1].body or {}
  if #frame.head.rows > 0 or #rows ~= 1 or #rows[1].cells ~= 1 then return nil end
  return rows[1].cells[1].contents
end

-- Styles that keep a caption, its picture and the note together.
local function apply_word_style(para)
  local last = para.content[#para.content]
  if last and last.t == "Span" and last.classes:includes("picture") then
    return pandoc.Div(pandoc.Para(para.content), { ["custom-style"] = "Figure" })
  end
  if not (last and last.t == "Span" and last.classes:includes("caption-title")) then return nil end
  local number = para.content:filter(function(inline) return inline.t == "Str" end)
  local caption = pandoc.Para({ pandoc.Strong(number), pandoc.LineBreak(), last })
  return pandoc.Div(caption, { ["custom-style"] = "Image Caption" })
end

-- A figure beside a verdict has a narrow column on every screen.
local function select_narrow_pictures(div)
  if not div.classes:includes("answer-figure") then return nil end
  return div:walk({
    Span = function(span)
      if span.classes:includes("picture") then span.attributes.media = "screen" end
      return span
    end,
  })
end

local PAGE_BREAKS = {
  typst = "#pagebreak(weak: true)",
  -- A paragraph of 1 pt, which adds neither a blank page nor a blank line.
  docx = '<w:p><w:pPr><w:keepNext/><w:pageBreakBefore/><w:spacing w:line="20" w:lineRule="exact"/></w:pPr></w:p>',
}
local MANUSCRIPT_STYLES = { ["title-page"] = "Title Page", unindented = "Unindented" }

local title = pandoc.Inlines({})

return {
  raw_format == "html" and { Div = select_narrow_pictures } or {},
  FORMAT ~= "typst" and { Inlines = format_label } or {},
  FORMAT == "docx" and { Table = unwrap_float, Para = apply_word_style, Plain = apply_word_style } or {},
  {
    Para = splice_part,
    Plain = splice_part,
    Meta = function(meta)
      meta.title, meta.pagetitle = title, pandoc.utils.stringify(title)
      return meta
    end,
    Div = function(div)
      if div.classes:includes("page-title") then
        title = pandoc.utils.blocks_to_inlines(div.content)
        return {}
      end
      if div.classes:includes("page-break") then return pandoc.RawBlock(raw_format, PAGE_BREAKS[FORMAT] or "") end
      for class, style in pairs(MANUSCRIPT_STYLES) do
        if FORMAT == "docx" and div.classes:includes(class) then return pandoc.Div(div.content, { ["custom-style"] = style }) end
      end
      for _, name in ipairs({ "author", "banner", "note", "verdict", "title-page", "unindented" }) do
        if FORMAT == "typst" and div.classes:includes(name) then return wrap_in_typst(name, div) end
      end
    end,
    Span = function(span)
      if span.classes:includes("picture") then return insert_picture(span) end
      if span.classes:includes("caption-title") and FORMAT == "docx" then return pandoc.Emph(span.content) end
    end,
  },
}
