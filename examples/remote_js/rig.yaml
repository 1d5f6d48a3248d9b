agents:
  count-words:
    remote: true
    description: Count the words of some pages, in any language.
    input_schema:
      type: object
      required: [pages]
      properties:
        pages: {type: array, items: {type: string}}
    output_schema:
      type: object
      required: [words]
      properties:
        words: {type: integer}
