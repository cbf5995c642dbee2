#import "parts.typ": *

#set document(
  title: "Glioma MRI report" + if data.synthetic != none { " (synthetic patient)" },
  date: if data.dated { auto } else { datetime(year: 1970, month: 1, day: 1) },
)
#set text(font: "Open Sans", size: 8.5pt, lang: "en", ligatures: false, hyphenate: false)
#set par(leading: 0.58em, spacing: 0.9em)
#set strong(delta: 200)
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
// A long id or file name has no place to break, and would run off the page.
#show regex("[!-~\\p{Latin}\\p{Greek}\\p{Cyrillic}]{40,}"): it => it.text.clusters().chunks(8).map(part => box(part.join())).join()
#show regex("([\\d.]+ × )?[\\d.]+ (mL|mm)\\b"): box

#let lesions-on-page-one = 3

#let measurements = [
  = Volumes
  #ruled(
    columns: (1.5em, 1fr, auto),
    align: (left, left, right),
    ..data
      .volumes
      .map(row => if row.colour == none { ([], strong(row.title), strong(row.text)) } else {
        (swatch(row.colour), row.title, row.text)
      })
      .flatten(),
  )
  #if data.lesions.len() > 0 [
    = RANO 2.0 measurements
    #let shown = data.lesions.slice(0, calc.min(data.lesions.len(), lesions-on-page-one))
    #ruled(
      columns: (1.5em, 1fr, auto),
      align: (left, left, right),
      ..shown
        .map(lesion => (
          str(lesion.id),
          (lesion.place, small(lesion.volume + ", " + lesion.measurable)).filter(part => part != "").join(linebreak()),
          strong(lesion.diameters),
        ))
        .flatten(),
    )
    #small[
      #if shown.len() < data.lesions.len() [The other lesions are listed under Location.]
      One scan gives measurements, not a response class.
    ]
  ]
]

#let survival(estimate, scale) = [
  = Survival estimate
  #small(estimate.not_signed)

  #if estimate.withheld != none [
    *Withheld.* #estimate.withheld
  ] else [
    #text(1.15em, strong(estimate.title)) \ #estimate.median
    #grid(
      columns: (auto, 1fr, auto),
      align: (left + horizon, left + horizon, right + horizon),
      column-gutter: 3mm,
      row-gutter: 0.55em,
      ..estimate
        .classes
        .map(((title, percent)) => (
          title,
          box(width: 100%, fill: luma(235), rect(width: percent * 1%, height: 0.7em, fill: accent)),
          str(percent) + "%",
        ))
        .flatten(),
    )
    #if estimate.curve != none { survival-curve(estimate.curve, 22mm * scale) }
    #set text(0.83em)
    #if estimate.drivers.len() > 0 { par(estimate.drivers.join(" ")) }
    #par(text(fill: quiet, estimate.caveats))
  ]
]

#let page-one(scale) = [
  #set text(8.5pt * scale)
  #grid(
    columns: (1fr, auto),
    align: (left + horizon, right + horizon),
    column-gutter: 6mm,
    [
      #text(1.9em, weight: 600, fill: accent)[Glioma MRI report] \
      #text(fill: quiet, (data.institution, data.created).filter(part => part != "").join("  ·  "))
    ],
    if data.logo != none {
      let logo = image.with(bytes(data.logo), format: "svg", alt: "Logo")
      context if measure(logo(height: 12mm)).width > 60mm { logo(width: 60mm) } else { logo(height: 12mm) }
    },
  )
  #block(stroke: (y: rule), inset: (y: 0.8em), width: 100%, pairs(data.patient, columns: (auto, 1fr, auto, 1fr)))
  #if not data.signed { banner[*#data.review* Outline: #data.status] }
  #if data.alerts.len() > 0 { banner(data.alerts.join(linebreak())) }

  = Findings #text(0.75em, weight: 400, fill: quiet, if data.findings.by_reader [as edited by the reader] else [generated from the outline])
  #text(1.08em, data.findings.text)

  #if data.planes.len() > 0 [
    #pictures(data.planes, 3, width: 100% * scale * scale)
    #small(if data.planes.first().doubt == "" [
      Radiological convention: the patient’s left is on the right of the picture.
    ] else [Which side of the pictures is the patient’s left is not known.])
  ]
  #v(0.5em)
  #if data.survival.hidden { block(width: 60%, measurements) } else {
    grid(columns: (4fr, 5fr), column-gutter: 9mm, measurements, survival(data.survival, scale))
  }
  #if data.comments != "" [
    = Reader’s comments
    #data.comments
  ]
  #if data.signed {
    v(0.5em)
    banner(ink: accent, paper: rgb("#eaf1f8"))[*#data.review* Outline: #data.status]
  }
]

// Page one has to stand alone, so with much text it shrinks a little rather than run over.
#layout(size => {
  let fits(scale) = measure(width: size.width, page-one(scale)).height <= size.height
  let scale = (1, 0.95, 0.9, 0.85).find(fits)
  page-one(if scale == none { 0.8 } else { scale })
})

#pagebreak()
#if data.sequences.len() > 0 [
  = The sequences
  #pictures(data.sequences, 4)
  = In three dimensions
  #pictures(data.in_3d, 3)
  #data.volumes.filter(row => row.colour != none).map(row => [#swatch(row.colour) #small(row.title)]).join(h(2em))
]
#if data.key_images.len() > 0 [
  = Key images
  #pictures(data.key_images, 3)
]
#if data.lesions.len() > 0 [
  = Location
  #data.location
  #ruled(
    columns: (auto, 1fr, auto, auto, auto, auto),
    inset: (right: 1.2em, left: 0mm, y: 0.42em),
    table.header(..([], [Lies], [Volume], [Diameters], [Slice], [RANO]).map(strong)),
    ..data
      .lesions
      .map(it => (str(it.id), it.where, it.volume, it.diameters, it.slice, it.measurable))
      .flatten(),
  )
  #small[#data.specks #data.by_atlas #data.ring_rule]
]

#let feature-table(rows) = table(
  columns: (1fr, auto),
  align: (left, right),
  inset: (x: 1mm, y: 0.33em),
  stroke: none,
  fill: (_, y) => if calc.even(y) { luma(244) },
  ..rows.flatten(),
)
#for paper in data.papers {
  block(breakable: false, above: 1.5em)[
    = #paper.title
    #set text(6.8pt)
    #grid(
      columns: (1fr, 1fr),
      column-gutter: 5mm,
      ..paper.rows.chunks(calc.ceil(paper.rows.len() / 2)).map(feature-table),
    )
  ]
}
#if data.papers.len() > 0 { small[#data.intensity_scale LoG is the Laplacian of Gaussian at 1 mm.] }

#block(breakable: false, above: 1.5em)[
  = What the reader changed
  #data.changes.lines.join(" ")
  #if data.changes.pictures.len() > 0 {
    grid(
      columns: (3fr, 1fr),
      column-gutter: 4mm,
      pictures(data.changes.pictures, 3),
      [
        #for (colour, title) in data.changes.legend [#swatch(colour) #title \ ]
        #small[In each plane, the slice that changed most. Grey outlines what was kept.]
      ],
    )
  }
]

= Intake
#data.intake.join(" ")

#block(breakable: false, above: 1.5em)[
  = Provenance
  #text(0.9em, pairs(data.provenance))
]
