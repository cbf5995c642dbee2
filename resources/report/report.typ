#import "parts.typ": *

#set document(
  title: "Glioma MRI report" + if data.synthetic != none { " (synthetic patient)" },
  date: if data.dated { auto } else { datetime(year: 1970, month: 1, day: 1) },
)
#set text(font: "Open Sans", size: 8.5pt, lang: "en", ligatures: false, hyphenate: false)
#set par(leading: 0.58em, spacing: 0.9em)
#set strong(delta: 200)
#let margin = (x: 16mm, top: 15mm, bottom: 18mm)
#set page(
  paper: data.paper,
  margin: margin,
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
#show regex("([\\d.]+ × )?[\\d.]+ (mL|mm)\\b|non-enhancing|T2/FLAIR|post-operative"): box

#let noted(cell) = (if cell.leads { strong(cell.text) } else { cell.text }, ..cell.notes.map(small)).join(linebreak())
#let lesion-table(rows) = ruled(
  columns: (1.9em, 1.9fr, 1.15fr, 1.15fr, 0.85fr, 1fr),
  inset: (left: 0mm, right: 0.8em, y: 0.42em),
  table.header(..([], [Lesion], [Enhancing], [T2/FLAIR], [Volume], [RANO 2.0]).map(it => text(fill: quiet, it))),
  ..rows.flatten().map(cell => table.cell(breakable: false, noted(cell))),
)

#let volumes = grid(
  columns: (auto,) * data.volumes.len(),
  column-gutter: 1fr,
  ..data.volumes.map(row => [
    #if row.colour != none { swatch(row.colour) } #text(0.92em, fill: quiet, row.title) \ #strong(row.text)
  ]),
)

#let review = [*#data.review* Outline: #data.status]

#let page-one(scale) = [
  #set text(8.5pt * scale)
  #grid(
    columns: (1fr, auto),
    align: (left + horizon, right + horizon),
    column-gutter: 6mm,
    stack(
      spacing: 0.9em,
      text(1.9em, weight: 600, fill: accent)[Glioma MRI report],
      text(fill: quiet, (data.institution, data.created).filter(part => part != "").join("  ·  ")),
    ),
    if data.logo != none {
      let logo = image.with(bytes(data.logo), format: "svg", alt: "Logo")
      context if measure(logo(height: 12mm)).width > 60mm { logo(width: 60mm) } else { logo(height: 12mm) }
    },
  )
  #block(stroke: (y: rule), inset: (y: 0.8em), width: 100%, pairs(data.patient, columns: (auto, 1fr, auto, 1.5fr)))
  #if not data.signed { banner(review) }
  #if data.alerts.len() > 0 { banner(data.alerts.join(linebreak())) }

  = Findings #text(0.75em, weight: 400, fill: quiet, data.findings_origin)
  #text(1.08em, data.findings.text)
  #if data.findings.earlier_text != none {
    banner(ink: quiet, paper: luma(244))[#small(data.earlier_label) \ #text(1.08em, data.findings.earlier_text)]
  }

  #if data.first_views.len() > 0 [
    #align(center, pictures(data.first_views, 3, width: 100% * scale * scale))
    #small(if data.first_views.first().doubt == "" [
      Radiological convention: the patient’s left is on the right of the picture.
    ] else [Which side of the pictures is the patient’s left is not known.])
  ]
  #if data.lesions.len() > 0 [
    = RANO 2.0 measurements
    #lesion-table(data.lesions)
    #if data.targets != "" [#strong(data.targets) \ ]
    #small[One scan gives measurements, not a response class. #data.specks
      #if data.other_lesions.len() > 0 [The table continues under Other lesions.]]
  ]
  = Volumes
  #volumes

  = Impression
  #if data.impression_caution != none { banner(data.impression_caution) }
  #if data.impression == "" { text(fill: quiet, data.no_impression) } else { text(1.08em, strong(data.impression)) }
  #if data.comments != "" [
    = Reader’s comments
    #data.comments
  ]
  #if data.signed {
    v(0.5em)
    banner(ink: accent, paper: rgb("#eaf1f8"), review)
  }
]

#let survival(estimate) = block(breakable: false, width: 100%, above: 1.5em, inset: 0.9em, stroke: rule)[
  = Survival estimate
  #small(estimate.not_signed)

  #if estimate.withheld != none [
    *Withheld.* #estimate.withheld
  ] else [
    #text(1.1em, strong(estimate.title))
    #grid(
      columns: (1fr, 1fr),
      column-gutter: 8mm,
      [
        #estimate.median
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
        #estimate.drivers.join(" ")
      ],
      if estimate.curve != none { survival-curve(estimate.curve, 30mm) },
    )
    #small(estimate.caveats)
  ]
]

#let changes = block(breakable: false, above: 1.5em)[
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

#let feature-table(rows) = table(
  columns: (1fr, auto),
  align: (left, right),
  inset: (x: 1mm, y: 0.33em),
  stroke: none,
  fill: (_, y) => if calc.even(y) { luma(244) },
  ..rows.flatten(),
)
#let appendix = block(breakable: false, above: 1.5em)[
  = Appendix: radiomics values
  #small[For research. #data.intensity_scale LoG is the Laplacian of Gaussian at 1 mm.]
  #for paper in data.papers [
    #parbreak() #strong(paper.title)
    #set text(6.8pt)
    #grid(
      columns: (1fr, 1fr),
      column-gutter: 5mm,
      ..paper.rows.chunks(calc.ceil(paper.rows.len() / 2)).map(feature-table),
    )
  ]
]

#let series-values(values) = [
  = Values of other series
  #let count = values.columns.len()
  #for (series, rows) in values.series {
    ruled(
      columns: (3.2fr,) + (1fr,) * count,
      align: (left,) + (right,) * count,
      table.header(strong(series), ..values.columns.map(title => text(fill: quiet, title))),
      ..rows.map(row => if row.len() > 2 { row } else { (row.first(), table.cell(colspan: count, row.last())) }).flatten(),
    )
  }
  #small(values.method)
]

#let sections = (
  if data.other_lesions.len() > 0 [
    = Other lesions
    #lesion-table(data.other_lesions)
  ],
  if data.series_values != none { series-values(data.series_values) },
  if data.key_images.len() > 0 [
    = Key images
    #pictures(data.key_images, 3)
  ],
  if data.sequences.len() > 0 [
    = The sequences
    #pictures(data.sequences, 4)
  ],
  if data.further_views.len() > 0 [
    = Further views
    // As many across as leave the last row fullest.
    #let across = (4, 5, 3).sorted(key: n => calc.rem-euclid(-data.further_views.len(), n)).first()
    #pictures(data.further_views, across)
  ],
  if data.changes.lines.len() > 0 { changes },
  if not data.survival.hidden { survival(data.survival) },
  block(breakable: false, above: 1.5em)[
    = Technique
    #text(0.9em, data.technique.join(" "))
  ],
  block(breakable: false, above: 1.5em)[
    = Provenance
    #text(0.9em, pairs(data.provenance))
  ],
).filter(section => section != none)

#context {
  let (width, height) = (page.width - 2 * margin.x, page.height - margin.top - margin.bottom)
  let share(body) = measure(width: width, body).height / height

  // Page one has to stand alone, so with much text it shrinks a little rather than run over.
  let scale = (1, 0.94, 0.88, 0.82, 0.76).find(scale => share(page-one(scale)) <= 1)
  page-one(if scale == none { 0.88 } else { scale })
  if scale != none and share(page-one(scale)) > 0.5 { pagebreak() }

  // The last sections stay together until they fill a third of a page, so that the last page is not nearly empty.
  let (body, closing) = (sections, ())
  let filled = 0
  if data.papers.len() > 0 { body.push(appendix) } else {
    while filled < 0.33 and body.len() > 0 {
      filled += share(body.last())
      if filled < 0.9 { closing.insert(0, body.pop()) }
    }
  }
  body.join()
  if closing.len() > 0 { block(breakable: false, above: 1.5em, closing.join()) }
}
