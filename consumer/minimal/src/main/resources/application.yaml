bloom-guard:
  sharing: none
  guards.colours.key-source: colourNames
