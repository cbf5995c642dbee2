#let data = json(bytes(sys.inputs.content))
#let quiet = luma(85)
#let rule = 0.5pt + luma(190)
#let alarm = rgb("#9a3412")
#let accent = rgb("#1f4e79")

#let small(body) = text(0.83em, fill: quiet, body)
#let swatch(colour) = box(square(size: 0.8em, fill: rgb(colour), stroke: 0.3pt + luma(120)), baseline: 0.05em)
#let banner(body, ink: alarm, paper: rgb("#fff4e5")) = block(
  width: 100%,
  inset: (x: 0.7em, y: 0.55em),
  spacing: 0.6em,
  fill: paper,
  stroke: (left: 2pt + ink),
  body,
)

// A mark's points are shares of the picture's side. Its text goes below the lines, or above them near the edge.
#let measurement(mark, side) = {
  for (start, end) in mark.lines {
    for stroke in (1.5pt + black, 0.6pt + white) {
      place(top + left, line(start: start.map(v => v * side), end: end.map(v => v * side), stroke: stroke))
    }
  }
  let points = mark.lines.join()
  let (xs, ys) = (points.map(p => p.first()), points.map(p => p.last()))
  let (low, high) = (calc.max(..ys), calc.min(..ys))
  let x = calc.clamp(xs.sum() / xs.len(), 0.2, 0.8) - 0.5
  let y = if low < 0.8 { low + 0.03 } else { high - 0.09 }
  place(top + center, dx: x * side, dy: y * side, box(fill: black, inset: 0.6mm, text(6.5pt, mark.text)))
}

#let picture(entry) = block(breakable: false, spacing: 0mm, {
  block(fill: black, clip: true, spacing: 0mm, layout(size => {
    set text(7pt, fill: white)
    let mark(where, body) = if body != "" {
      place(where, pad(1.2mm, box(fill: black.transparentize(35%), outset: 0.5mm, body)))
    }
    image(bytes(entry.svg), format: "svg", width: 100%, alt: entry.title)
    for each in entry.marks { measurement(each, size.width) }
    mark(left + top, entry.title)
    mark(right + top, entry.slice)
    mark(left + horizon, strong(entry.left))
    mark(right + horizon, strong(entry.right))
    mark(center + top, strong(entry.top))
    mark(center + bottom, strong(entry.bottom))
    let bar = if entry.side_mm > 100 { 20 } else if entry.side_mm > 25 { 5 } else { 1 }
    mark(right + bottom, stack(
      spacing: 1mm,
      text(6pt, str(bar) + " mm"),
      line(length: size.width * bar / entry.side_mm, stroke: 0.8pt + white),
    ))
    if entry.doubt != "" {
      place(center + top, dy: 5mm, box(fill: black, inset: 0.6mm, text(6pt, fill: rgb("#ffc857"), entry.doubt)))
    }
    if entry.synthetic { mark(left + bottom, text(6pt, "SYNTHETIC")) }
  }))
  if entry.caption != "" { block(above: 1.5mm, inset: (bottom: 2mm, right: 2mm), text(0.9em, entry.caption)) }
})

#let pictures(entries, across, width: 100%) = block(width: width, spacing: 0.9em, grid(
  columns: (1fr,) * across,
  gutter: 1mm,
  ..entries.map(picture),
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
