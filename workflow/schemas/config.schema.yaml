$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
properties:
  seed: {type: integer, minimum: 0}
  repetitions: {$ref: "#/$defs/repetitions"}
  block_size: {$ref: "#/$defs/count"}
  mirror: {$ref: "#/$defs/optional_text"}
  method_paths: {type: array, items: {type: string}}
  default_studies: {$ref: "#/$defs/names"}
  datasets:
    type: object
    additionalProperties: {$ref: "#/$defs/dataset"}
  methods:
    type: object
    additionalProperties: {$ref: "#/$defs/method"}
  studies:
    type: object
    propertyNames:
      pattern: "^[A-Za-z][A-Za-z0-9_]*$"
      description: a name of letters, digits and underscores (free text goes in `title`)
    additionalProperties: {$ref: "#/$defs/study"}

$defs:
  count: {type: integer, minimum: 1}
  steps: {type: integer, minimum: 1, maximum: 1000000}
  repetitions: {type: integer, minimum: 1, maximum: 10000}
  optional_text: {type: [string, "null"], not: {const: "null"}}  # --config gives null as text.
  names: {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
  column: {type: [string, integer], minimum: 1}
  grid:
    type: [object, "null"]
    additionalProperties: {type: array, minItems: 1, uniqueItems: true}
  split: {type: string}
  splits: {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/split"}}
  width:
    type: [integer, string]
    minimum: 1
    maximum: 1000000000
    if: {type: string}
    then: {enum: [auto]}
  widths:
    if: {type: object}
    then: {additionalProperties: {$ref: "#/$defs/widths"}}
    else:
      if: {type: array}
      then: {minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/width"}}
      else: {$ref: "#/$defs/width"}

  dataset: {$ref: "#/$defs/source", required: [target]}
  source:
    type: object
    additionalProperties: false
    properties:
      alternatives: {type: array, items: {$ref: "#/$defs/source", required: [url]}}
      url: {type: string, pattern: "^https?://", description: an http or https address}
      sha256: {type: string, pattern: "^[0-9a-f]{64}$", description: 64 hexadecimal digits in lower case}
      path: {type: string}
      task: {enum: [regression, classification]}
      test_path: {type: string}
      test_sheet: {$ref: "#/$defs/column"}
      target:
        if: {type: array}
        then: {minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/column"}}
        else: {$ref: "#/$defs/column"}
      drop: {type: array, items: {$ref: "#/$defs/column"}}
      categorical: {type: array, items: {$ref: "#/$defs/column"}}
      numeric:
        if: {type: array}
        then: {items: {$ref: "#/$defs/column"}}
        else: {enum: [all]}
      group:
        if: {type: array}
        then: {minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/column"}}
        else: {$ref: "#/$defs/column"}
      order_by: {$ref: "#/$defs/column"}
      order_is_input: {type: boolean}
      weight: {$ref: "#/$defs/column"}
      lags: {$ref: "#/$defs/steps"}
      horizons: {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/steps"}}
      season: {$ref: "#/$defs/steps"}
      known_in_advance: {type: array, items: {$ref: "#/$defs/column"}}
      distinct_rows: {type: boolean}
      sheet: {$ref: "#/$defs/column"}
      delimiter: {type: string}
      decimal: {enum: [".", ","]}
      date_order: {enum: [dmy, mdy]}
      encoding: {type: string}
      header_line: {type: integer, minimum: 0}
      missing: {type: array, items: {type: [string, number]}}
      not_missing: {type: array, items: {type: string}}
      rows: {$ref: "#/$defs/count"}
      inputs: {$ref: "#/$defs/count"}
      title: {type: string}
      credit: {type: string}
      licence: {type: string}
      note: {type: string}

  method:
    type: object
    additionalProperties: false
    properties:
      estimator: {type: string}
      arguments: {type: object}
      title: {type: string}
      classifier:
        type: [object, "null"]
        additionalProperties: false
        properties:
          title: {type: string}
          estimator: {type: string}
          arguments: {type: object}
          tune: {$ref: "#/$defs/grid"}
      vary: {$ref: "#/$defs/grid"}
      tune: {$ref: "#/$defs/grid"}
      tune_folds: {type: integer, minimum: 2}
      splits: {$ref: "#/$defs/splits"}
      except_on: {type: array, items: {type: string}}
      shared_members: {type: [integer, "null"], minimum: 1}
      inputs: {enum: [matrix, table]}

  study:
    type: object
    additionalProperties: false
    required: [datasets, methods]
    properties:
      title: {type: string}
      paper: {$ref: "#/$defs/optional_text"}
      datasets: {$ref: "#/$defs/names"}
      methods: {$ref: "#/$defs/names"}
      method_settings:
        type: object
        additionalProperties: {$ref: "#/$defs/method"}
      n_hidden: {$ref: "#/$defs/widths"}
      conditions:
        type: [object, "null"]
        additionalProperties: {type: array, minItems: 1, uniqueItems: true, items: {type: number}}
      repetitions: {$ref: "#/$defs/repetitions"}
      large_tables:
        type: [object, "null"]
        additionalProperties: false
        required: [rows, repetitions]
        properties:
          rows: {$ref: "#/$defs/count"}
          repetitions: {$ref: "#/$defs/repetitions"}
      seed: {type: integer, minimum: 0}
      split:
        if: {type: array}
        then: {$ref: "#/$defs/splits"}
        else: {$ref: "#/$defs/split"}
      folds: {type: [integer, "null"], minimum: 2, maximum: 10000}
      test_size: {type: [number, "null"], exclusiveMinimum: 0, exclusiveMaximum: 1}
      gap: {type: [integer, "null"], minimum: 0, maximum: 1000000000}
      batch_size: {$ref: "#/$defs/count"}
      metrics: {$ref: "#/$defs/names"}
      reference: {$ref: "#/$defs/optional_text"}
      scaling: {enum: [standard, range, none]}
      scaling_scope: {enum: [train, all]}
      error_units: {enum: [target, scaled]}
      complete_rows: {type: boolean}
      category_codes:
        type: object
        additionalProperties:
          type: object
          additionalProperties: {$ref: "#/$defs/names"}
      save_predictions: {type: boolean}
      timeout: {type: [number, "null"], exclusiveMinimum: 0, maximum: 1000000}
      # The keys that papers add:
      figures: {type: array, uniqueItems: true, items: {enum: [elastic_net_path, fronts, search_progress]}}
      width_sweep: {type: [integer, "null"], minimum: 0, maximum: 10000}
      l1_ratio_sweep:
        type: [object, "null"]
        additionalProperties: false
        required: [method, values]
        properties:
          method: {type: string}
          values: {type: array, uniqueItems: true, items: {type: number, minimum: 0, maximum: 1}}
      sinc_figure:
        type: [object, "null"]
        additionalProperties: false
        required: [method, n_hidden]
        properties:
          method: {type: string}
          n_hidden: {$ref: "#/$defs/count"}
