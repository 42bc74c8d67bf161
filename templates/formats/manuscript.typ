{% include "formats/elements.typ" %}
#let note(body) = unindented(block(above: 1em, body))

// Replaces Quarto's `article` by the layout of an APA 7 manuscript.
#let article(title: none, ..rest, doc) = {
  let gap = 1.35em // With this between lines, 12-point text is double-spaced.
  set document(title: title)
  set page(
    numbering: none,
    header: context unindented[#upper({{ running_head }}) #h(1fr) #counter(page).display()],
    footer: unindented(text(size: 9pt, strong({{ mark }}))),
  )
  set text(size: 12pt, lang: "en", hyphenate: false)
  set par(leading: gap, spacing: gap, justify: false, first-line-indent: (amount: 0.5in, all: true))
  show heading: set block(above: gap, below: gap)
  show heading: set text(size: 12pt)
  show heading.where(level: 1): set align(center)
  show heading.where(level: 3): set text(style: "italic")
  show list: unindented
  show enum: unindented
  show <refs>: set par(hanging-indent: 0.5in, first-line-indent: 0pt)
  show <refs>: set block(spacing: gap)
  show figure: set block(breakable: true)
  show figure: unindented
  set figure(gap: 1em)
  show figure.caption: it => block(width: 100%, sticky: true, breakable: false, align(left)[
    #strong[#it.supplement #context it.counter.display(it.numbering)] \ #emph(it.body)
  ])
  v(1in)
  title-page(strong(title))
  v(2em)
  doc
}
