#import "parts.typ": data, pictures

#set page(width: 85mm * data.pictures.len(), height: auto, margin: (bottom: 1.2mm, rest: 0mm), fill: black)
#set text(font: "Open Sans", size: 6pt, fill: luma(190))
#set strong(delta: 200)
#pictures(data.pictures, data.pictures.len())
#pad(x: 1.2mm, data.id + h(1fr) + "Research use only")
