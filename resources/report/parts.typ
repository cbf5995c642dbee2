#let data = json(bytes(sys.inputs.content))
#let quiet = luma(85)
#let rule = 0.5pt + luma(190)
#let alarm = rgb("#9a3412")
#let accent = rgb("#1f4e79")

#let small(body) = text(0.83em, fill: quiet, body)
#let swatch(colour) = box(square(size: 0.65em, fill: rgb(colour), stroke: 0.3pt + luma(120)))
#let banner(body, ink: alarm, paper: rgb("#fff4e5")) = block(
  width: 100%,
  inset: (x: 0.7em, y: 0.55em),
  spacing: 0.6em,
  fill: paper,
  stroke: (left: 2pt + ink),
  body,
)

// Each measurement in a picture has its own colour and dash, by which the text under the picture names it.
#let mark-stroke(number) = (
  paint: rgb(("#4dff88", "#ffffff", "#fff04d", "#ff7a66", "#c9a3ff").at(calc.rem(number, 5))),
  dash: ("solid", "densely-dashed", "densely-dotted", "densely-dash-dotted").at(calc.rem(number, 4)),
  thickness: 0.6pt,
)

// A mark's points are shares of the picture's side.
#let measurement(number, mark, side) = for stroke in (1.2pt + black, mark-stroke(number)) {
  for (start, end) in mark.lines {
    place(top + left, line(start: start.map(v => v * side), end: end.map(v => v * side), stroke: stroke))
  }
}

// Titles, lengths and warnings stand above and below the slice, so that they cover no anatomy.
#let picture(entry) = {
  set text(fill: white)
  set par(leading: 0.45em)
  let strip(body) = block(spacing: 0mm, inset: (x: 1.2mm, y: 0.8mm), width: 100%, body)
  let edge(..cells) = strip(grid(columns: (1fr, auto, 1fr), align: (left, center, right), ..cells))
  v(0.4mm)
  edge(entry.title, strong(entry.top), entry.slice)
  layout(size => {
    block(clip: true, spacing: 0mm, {
      image(bytes(entry.svg), format: "svg", width: 100%, alt: entry.title)
      for (number, each) in entry.marks.enumerate() { measurement(number, each, size.width) }
      for (side, letter) in ((left, entry.left), (right, entry.right)).filter(it => it.last() != "") {
        place(side + horizon, box(fill: black.transparentize(35%), inset: 0.5mm, strong(letter)))
      }
    })
    let bar = if entry.side_mm > 100 { 20 } else if entry.side_mm > 25 { 5 } else { 1 }
    let ruler = box(line(length: size.width * bar / entry.side_mm, stroke: 0.8pt + white), baseline: -0.3em)
    edge(if entry.synthetic { text(6pt, "SYNTHETIC") }, strong(entry.bottom), text(6pt)[#ruler #bar mm])
  })
  let named = entry.marks.enumerate().map(((number, each)) => (
    box(line(length: 4mm, stroke: mark-stroke(number)), baseline: -0.3em) + h(1.2mm) + each.text
  ))
  let cautions = (entry.doubt, entry.reformatted).filter(it => it != "").map(it => text(6pt, fill: rgb("#ffc857"), it))
  let lines = (..named, ..cautions, ..(entry.caption,).filter(it => it != ""))
  if lines.len() > 0 { strip(lines.join(linebreak())) }
  v(0.4mm)
}

#let pictures(entries, across, width: 100%) = block(width: width, spacing: 1.1em, grid(
  align: left,
  columns: (1fr,) * across,
  gutter: 1mm,
  ..entries.map(entry => grid.cell(fill: black, breakable: false, text(if across < 5 { 7pt } else { 6pt }, picture(entry)))),
))

#let pairs(rows, columns: (auto, 1fr)) = grid(
  columns: columns,
  column-gutter: 1.2em,
  row-gutter: 0.65em,
  ..rows.map(((title, value)) => (text(fill: quiet, title), value)).flatten(),
)

#let ruled(..arguments) = table(
  inset: (x: 0mm, y: 0.42em),
  stroke: (_, y) => (bottom: rule),
  ..arguments,
)

#let survival-curve(plot, height) = layout(size => {
  set text(0.75em, fill: quiet)
  let (left-room, below) = (2.9em.to-absolute(), 1.4em.to-absolute())
  let (w, h) = (size.width - left-room - 6mm, height - below)
  let x(day) = left-room + w * day / plot.days.last()
  let points(shares) = plot.days.zip(shares).map(((day, share)) => (x(day), h * (1 - share)))
  let trace(shares, stroke) = {
    let (first, ..rest) = points(shares)
    place(curve(stroke: stroke, curve.move(first), ..rest.map(curve.line)))
  }
  let (own, others) = (1.2pt + accent, (paint: luma(120), thickness: 0.8pt, dash: "dashed"))
  block(width: 100%, height: height, above: 1.8em, below: 0.6em, {
    let (short, long) = plot.bounds
    place(dx: x(short), rect(width: x(long) - x(short), height: h, fill: luma(238)))
    for share in (0, 0.5, 1) {
      place(line(start: (x(0), h * (1 - share)), length: w, stroke: rule))
      place(dy: h * (1 - share) - 0.35em, box(width: left-room - 1mm, align(right, str(int(100 * share)) + "%")))
    }
    for (day, title) in plot.ticks {
      place(dx: x(day) - 10mm, dy: h + 0.5em, box(width: 20mm, align(center, title)))
    }
    trace(plot.cohort, others)
    trace(plot.patient, own)
    place(top + right, dx: -3mm, dy: 0.6em, grid(
      columns: 2,
      align: left + horizon,
      gutter: 0.5em,
      line(length: 5mm, stroke: own), [Chance of being alive],
      line(length: 5mm, stroke: others), plot.cohort_title,
    ))
  })
})
