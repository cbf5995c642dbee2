#import "parts.typ": *

#set document(title: "Glioma MRI comparison" + if data.synthetic != none { " (synthetic patient)" })
#set text(font: "Open Sans", size: 8.5pt, lang: "en", ligatures: false, hyphenate: false)
#set par(leading: 0.58em, spacing: 0.9em)
#set strong(delta: 200)
#set list(spacing: 0.58em, marker: text(fill: quiet)[•])
#set page(
  paper: data.paper,
  margin: (x: 16mm, top: 15mm, bottom: 18mm),
  header: if data.synthetic != none { align(center, text(fill: alarm, weight: 600, data.synthetic)) },
  footer: context {
    set text(7pt, fill: quiet)
    grid(
      columns: (1fr, auto, 18mm),
      column-gutter: 6mm,
      data.id, data.notice, align(right, [Page #counter(page).display("1 of 1", both: true)]),
    )
  },
)
#show heading: it => block(above: 1.5em, below: 0.7em, sticky: true, text(0.84em, weight: 600, fill: accent, it.body))
// A long id or name has no place to break, and would run off the page.
#show regex("[!-~\\p{Latin}\\p{Greek}\\p{Cyrillic}]{40,}"): it => it.text.clusters().chunks(8).map(part => box(part.join())).join()
#show regex("([\\d.]+ × )?[\\d.]+ (mL|mm²?)|\\d{4}-\\d\\d-\\d\\d"): box

#let latest = data.visits.last()
#let titles(..words) = table.header(..words.pos().map(word => text(0.9em, fill: quiet, word)))
#let spaced = table.with(inset: (left: 0mm, right: 2mm, y: 0.42em), stroke: (_, y) => (bottom: rule))

#let burden-chart(chart, height) = layout(size => {
  set text(7pt, fill: quiet)
  let (left-room, above, below) = (10mm, 5mm, 5mm)
  let (w, h) = (size.width - left-room - 2mm, height - above - below)
  let at((x, y)) = (left-room + w * x, above + h * (1 - y))
  block(width: 100%, height: height, breakable: false, {
    for (label, y) in chart.levels {
      place(line(start: at((0, y)), length: w, stroke: rule))
      place(dy: at((0, y)).last() - 0.35em, box(width: left-room - 1mm, align(right, label)))
    }
    for (label, x) in chart.dates {
      place(line(start: at((x, 0)), angle: 90deg, length: 1mm, stroke: rule))
      place(dx: at((x, 0)).first() - 10mm, dy: above + h + 2mm, box(width: 20mm, align(center, label)))
    }
    for (label, x) in chart.treatments {
      place(line(start: at((x, 0)), end: at((x, 1)), stroke: (paint: quiet, thickness: 0.5pt, dash: "dashed")))
      place(dx: at((x, 0)).first() - 5mm, dy: 1.5mm, box(width: 10mm, align(center, strong(label))))
    }
    for each in chart.curves.filter(each => each.points.len() > 0) {
      let (first, ..rest) = each.points.map(at)
      place(curve(stroke: 1.2pt + rgb(each.colour), curve.move(first), ..rest.map(curve.line)))
      for (x, y) in each.points.map(at) {
        place(dx: x - 0.9mm, dy: y - 0.9mm, circle(radius: 0.9mm, fill: rgb(each.colour)))
      }
    }
  })
})

#grid(
  columns: (1fr, auto),
  align: (left, right),
  [
    #text(1.7em, weight: 600, fill: accent)[Glioma MRI comparison] \
    #text(fill: quiet, (data.institution, data.created).filter(part => part != "").join("  ·  "))
  ],
  if data.logo != none {
    let logo = image.with(bytes(data.logo), format: "svg", alt: "Logo")
    context if measure(logo(height: 12mm)).width > 60mm { logo(width: 60mm) } else { logo(height: 12mm) }
  },
)
#block(stroke: (y: rule), inset: (y: 0.8em), width: 100%, pairs(data.patient, columns: (auto, 1fr, auto, 1fr)))

#let verdict = [#text(1.35em, strong(latest.headline)) #if latest.standing != "" [\ #latest.standing]]
#if latest.signed or latest.standing == "" { banner(ink: accent, paper: rgb("#eaf1f8"), verdict) } else { banner(verdict) }
#if data.alerts.len() > 0 { banner(data.alerts.join(linebreak())) }
#block(above: 1em, latest.baseline)
#if latest.reasons.len() > 0 [
  = Reasons for the proposal
  #list(..latest.reasons)
]
#if latest.resection.len() > 0 [
  = Resection
  #list(..latest.resection)
]

#if data.lesions.len() > 0 [
  = Lesions at the latest visit
  #spaced(
    columns: (0.7fr, auto, auto, auto, auto, auto, auto, auto, 1.5fr),
    align: (left, left, left, right, right, right, right, right, left),
    titles[Lesion][Measured][Role][Diameters][Volume][From baseline][From nadir][From last][],
    ..data.lesions.map(((..cells, note)) => (..cells, small(note))).flatten(),
  )
  #small[Changes are of each lesion’s #data.changes_are_of, and the nadir is its own.]
]

#if data.picture_rows.len() > 0 [
  = Matched slices
  #let across = data.picture_rows.first().len()
  #for row in data.picture_rows {
    // Every picture carries its date, since a row may fall on the next page.
    let dated(entry) = text(7pt, {
      block(spacing: 0mm, inset: (x: 1.2mm, top: 1.2mm, bottom: 0.4mm), text(fill: white, strong(entry.heading)))
      picture(entry)
    })
    block(width: if across == 3 { 84% } else { 100% }, spacing: 1mm, breakable: false, grid(
      columns: (1fr,) * across,
      gutter: 1mm,
      ..row.map(entry => grid.cell(fill: black, dated(entry))),
    ))
  }
  #v(1mm)
  #small[
    Change: #data.change_colours.map(((kind, colour)) => [#swatch(colour) #kind]).join(", ").
    Earlier visits are rigidly aligned with the latest and share its window; each was measured on its own scans.
    The patient’s left is on the right of the picture.
  ]
]

= #data.chart.title #h(1fr) #text(0.8em, weight: 400, fill: quiet, data.chart.curves.map(each => [#swatch(each.colour) #each.title]).join(h(1em)))
#burden-chart(data.chart, 46mm)
#if data.treatments.len() == 0 { small[No treatment was entered.] } else {
  small(data.treatments.enumerate(start: 1).map(((number, (date, title))) => [*#number* #title, #date]).join(h(1.5em)))
}

= Visits
#spaced(
  columns: (auto, auto, auto, auto, auto, auto, 1fr),
  align: (left, right, right, right, left, left, left),
  titles[Date][Enhancing][Whole tumour][Targets’ sum][Steroids][Status][Response],
  ..data
    .visits
    .map(visit => (
      visit.date,
      ..visit.cells,
      [#visit.headline #if visit.reasons.len() > 0 { small(if visit.signed [signed] else [proposed]) }],
    ))
    .flatten(),
)

#for visit in data.visits.slice(0, -1) [
  = #visit.date: #visit.headline
  #let lines = if visit.reasons.len() > 0 { (visit.standing, ..visit.reasons) } else { (visit.baseline,) }
  #list(..(lines + visit.resection + visit.flags).filter(line => line != ""))
]
#v(1em)
#small(data.no_conformance)
