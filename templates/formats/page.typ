// Replaces Quarto's `article`, so that the page follows APA and carries its mark.
#let article(title: none, subtitle: none, ..rest, doc) = {
  set document(title: title)
  set page(numbering: none, header: context text(size: 9pt)[#strong({{ mark }}) #h(1fr) #counter(page).display()])
  set text(size: 11pt, lang: "en")
  set par(leading: 0.62em, spacing: 1em)
  show heading: set block(above: 1.4em, below: 0.8em)
  show heading: set text(size: 11pt)
  show heading.where(level: 1): it => align(center, text(size: 13pt, it))
  show heading.where(level: 2): set text(size: 12pt)
  show heading.where(level: 3): set text(style: "italic")
  show quote: it => block(inset: (left: 1em, y: 0.3em), stroke: (left: 1pt + gray), it.body)
  show <refs>: set par(hanging-indent: 0.5in)
  set figure(numbering: n => {{ prefix }} + str(n))
  // Without an enclosing block, a long table starts under its caption, and a short one stays with its note.
  show figure: set block(breakable: true)
  show figure: it => {
    it.caption
    if it.kind == "quarto-float-tbl" { it.body } else { block(sticky: true, above: 0.7em, below: 0.7em, it.body) }
  }
  show figure.caption: it => block(width: 100%, sticky: true, breakable: false, above: 1.4em, below: 0.6em, align(left)[
    #strong[#it.supplement #context it.counter.display(it.numbering)] \ #emph(it.body)
  ])
  align(center)[
    #text(size: 17pt, weight: "bold", title)
    #if subtitle != none [#parbreak() #text(size: 13pt, subtitle)]
  ]
  doc
}

{% include "formats/elements.typ" %}
