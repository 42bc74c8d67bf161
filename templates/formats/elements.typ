// The functions that parts.lua and table.typ call.
#let author(body) = align(center, body)
#let banner(body) = block(width: 100%, inset: 8pt, fill: rgb("#fff3d6"), stroke: 0.5pt + rgb("#8a5a00"), body)
#let verdict(body) = block(width: 100%, breakable: false, inset: 8pt, fill: rgb("#f3f6f9"), stroke: (left: 2pt + rgb("#005a8f")), body)
#let note(body) = block(above: 0.7em, below: 1.4em, text(size: 9.5pt, body))
#let detail(body) = [\ #text(size: 7.5pt, body)]
#let apa-table(breakable: false, ..cells) = block(breakable: breakable, sticky: not breakable, above: 0.6em, below: 0.5em, stroke: (y: 0.7pt), {
  set text(size: 9pt, number-type: "lining")
  set par(leading: 0.4em, first-line-indent: 0pt)
  set table.cell(breakable: false)
  table(inset: (x: 2.5pt, y: 3.2pt), stroke: none, ..cells)
})
#let title-page(body) = { set par(first-line-indent: 0pt); align(center, body) }
#let unindented(body) = { set par(first-line-indent: 0pt); body }
