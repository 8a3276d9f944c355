#let report = json("report.json")
#let (ink, soft, accent) = (rgb("20232a"), rgb("666d7a"), rgb("b8470f"))
#let tones = (
  supported: rgb("1c7a4a"),
  inferred: rgb("2463b0"),
  partial: rgb("b05a08"),
  unsupported: rgb("c22f3a"),
  conflict: rgb("7343c0"),
  unchecked: soft,
)

#set document(title: report.title.text)
#set page(paper: "a4", margin: (x: 2.8cm, y: 2.6cm), footer: context align(center, text(9pt, soft, counter(page).display())))
#set text(
  11.5pt,
  ink,
  font: ("Libertinus Serif", report.cjk_font, "Noto Sans Arabic", "Noto Sans Devanagari", "Noto Sans Thai"),
  // Copied and searched text then matches what was written.
  ligatures: false,
)
#set par(leading: 0.72em, spacing: 1.2em)
#show title: set text(25pt)
#show title: set par(leading: 0.4em)
#show heading: set text(14pt)
#show heading: set block(above: 1.7em, below: 0.9em)
#show link: set text(accent)

#let directed(is-rtl, body) = {
  set text(dir: rtl) if is-rtl
  body
}

#let number(n) = "[" + str(n) + "]"
#let citation(n) = link(label("source-" + str(n)), number(n))

// An address has no spaces, so it may break between any two characters.
#let breakable(address) = address.clusters().chunks(4).map(chunk => chunk.join()).join(box())

#let cited(claim) = {
  claim.text
  if claim.citations != () { super(typographic: false, size: 0.68em, claim.citations.map(citation).join()) }
}

#let prose(claim) = {
  let tone = tones.at(claim.verdict)
  if claim.verdict in ("partial", "unsupported", "conflict") {
    underline(stroke: (paint: tone, thickness: 0.8pt, dash: "dotted"), offset: 2.5pt, evade: false, cited(claim))
  } else { cited(claim) }
  if claim.mark != "" {
    " " + text(0.86em, if claim.verdict == "supported" { soft } else { tone }, emph("(" + claim.mark + ")"))
  }
  claim.gap
}

#let finding(claim) = {
  let tone = tones.at(claim.verdict)
  block(stroke: (left: 2pt + tone), inset: (left: 9pt, y: 3pt), {
    set par(spacing: 0.75em)
    block(sticky: true, text(9pt, text(tone, strong(claim.verdict_words)) + h(0.8em) + text(soft, claim.place)))
    par(text(10.5pt, cited(claim)))
    if claim.note != "" { par(text(9.5pt, tone, claim.note)) }
    for (n, words) in claim.excerpts { par(text(9.5pt, soft, citation(n) + " “" + words + "”")) }
  })
}

#let picture(shown) = figure(
  image("image-" + str(shown.n), width: shown.width * 1pt, alt: shown.alt),
  caption: text(9.5pt, soft, citation(shown.n) + " " + shown.caption),
  numbering: none,
)

#let source(item) = block(breakable: false, spacing: 1em, text(10pt, grid(
  columns: (2.6em, 1fr),
  [#text(soft, number(item.n))#label("source-" + str(item.n))],
  {
    strong(item.name)
    linebreak()
    set text(9.5pt, soft)
    if item.link == "" { breakable(item.location) } else { link(item.link, breakable(item.location)) }
    for remark in item.remarks { " · " + remark }
  },
)))

#directed(report.title.rtl, {
  block(below: 1.3em, line(length: 1.3cm, stroke: 3pt + accent))
  title(report.title.text)
})
#block(above: 1.1em, below: 1.8em, text(9.5pt, soft, report.byline + linebreak() + report.tally))

#if report.notices != () {
  block(width: 100%, fill: rgb("fdf3ea"), stroke: (left: 2pt + accent), inset: 9pt, below: 1.6em, {
    set par(spacing: 0.8em)
    for notice in report.notices { par(text(10pt, notice)) }
  })
}

#for part in report.parts {
  if part.heading.text != "" { directed(part.heading.rtl, heading(part.heading.text)) }
  for paragraph in part.paragraphs {
    if report.is_check { paragraph.claims.map(finding).join() } else {
      directed(paragraph.rtl, par(paragraph.claims.map(prose).join()))
    }
    paragraph.figures.map(picture).join()
  }
}

#if report.review != () {
  heading(report.review_heading)
  report.review.map(finding).join()
}

#if report.sources != () {
  heading(report.sources_heading)
  report.sources.map(source).join()
}
