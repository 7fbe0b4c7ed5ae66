format: 1
name: sample
description: A sample
variants: [tiny]
