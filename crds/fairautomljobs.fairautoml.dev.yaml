# Made from api/fairautoml_api by `make generate`; do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: fairautomljobs.fairautoml.dev
spec:
  group: fairautoml.dev
  scope: Namespaced
  names:
    kind: FairAutoMLJob
    plural: fairautomljobs
    singular: fairautomljob
    shortNames:
    - fairjob
    categories:
    - fairautoml
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Reason
      type: string
      jsonPath: .status.reason
    - name: Verdict
      type: string
      jsonPath: .status.verdict
    - name: Version
      type: string
      jsonPath: .status.model.version
    - name: Loss
      type: number
      jsonPath: .status.loss
    - name: Worst
      type: number
      jsonPath: .status.worstConstraint.value
    - name: Limit
      type: string
      jsonPath: .status.worstConstraint.limit
    - name: Champion
      type: string
      jsonPath: .status.champion
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Model
      type: string
      jsonPath: .status.model.name
      priority: 1
    - name: Evidence
      type: string
      jsonPath: .status.evidence
      priority: 1
    - name: Unconstrained
      type: number
      jsonPath: .status.unconstrainedLoss
      priority: 1
    - name: Message
      type: string
      jsonPath: .status.message
      priority: 1
    schema:
      openAPIV3Schema:
        description: Searches for the most accurate model within fairness constraints, and registers it in MLflow.
        type: object
        required:
        - spec
        properties:
          spec:
            description: What is asked for.
            properties:
              task:
                description: 'What kind of target the model predicts. Default: BinaryClassification.'
                enum:
                - BinaryClassification
                - MulticlassClassification
                - Regression
                type: string
              data:
                properties:
                  uri:
                    description: A CSV or Parquet object, or a prefix of them, as s3://bucket/key; or a path, relative to the manifest.
                    maxLength: 2048
                    minLength: 1
                    type: string
                  validationUri:
                    maxLength: 2048
                    minLength: 1
                    type: string
                    description: The validation rows, if they are kept apart. None are then drawn from uri.
                  auditUri:
                    maxLength: 2048
                    minLength: 1
                    type: string
                    description: The audit rows, if they are kept apart. None are then drawn from uri.
                  target:
                    allOf:
                    - anyOf:
                      - enum:
                        - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                      - not:
                          enum:
                          - true
                          - false
                    description: The column to predict. A row in which it is blank still counts in selection rates.
                    maxLength: 253
                    minLength: 1
                    type: string
                  positiveLabel:
                    allOf:
                    - anyOf:
                      - enum:
                        - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                      - not:
                          enum:
                          - true
                          - false
                    x-kubernetes-int-or-string: true
                    description: The label that counts as a positive decision. A binary task needs it unless the labels are 0 and 1, or true and false. In a multiclass task, constraints apply to this class, or without it to every class.
                  favorableLabel:
                    allOf:
                    - anyOf:
                      - enum:
                        - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                      - not:
                          enum:
                          - true
                          - false
                    x-kubernetes-int-or-string: true
                    description: The label that people want to get, where that is not positiveLabel. Ratios of selection rates are taken on it, so with labels 0 and 1 they need one of the two fields.
                  exclude:
                    description: Columns that the model must not read. The constraints' attributes are left out without being listed.
                    items:
                      allOf:
                      - anyOf:
                        - enum:
                          - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                        - not:
                            enum:
                            - true
                            - false
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 1024
                    type: array
                  idColumn:
                    allOf:
                    - anyOf:
                      - enum:
                        - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                      - not:
                          enum:
                          - true
                          - false
                    maxLength: 253
                    minLength: 1
                    type: string
                    description: The column that identifies a person. One person's rows stay in one set, and intervals allow for their being alike. It is not a feature.
                  timeColumn:
                    allOf:
                    - anyOf:
                      - enum:
                        - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                      - not:
                          enum:
                          - true
                          - false
                    maxLength: 253
                    minLength: 1
                    type: string
                    description: A column of dates or numbers. The latest rows are then the audit set. It is not a feature.
                  weightColumn:
                    allOf:
                    - anyOf:
                      - enum:
                        - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                      - not:
                          enum:
                          - true
                          - false
                    maxLength: 253
                    minLength: 1
                    type: string
                    description: How many people each row stands for, as in a survey. Training, losses, rates and intervals respect it. It is not a feature.
                  categorical:
                    description: Features whose values are codes, though they look like numbers or dates. 1.1 and 1.10 are then two.
                    items:
                      allOf:
                      - anyOf:
                        - enum:
                          - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                        - not:
                            enum:
                            - true
                            - false
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 1024
                    type: array
                  csv:
                    properties:
                      columns:
                        items:
                          allOf:
                          - anyOf:
                            - enum:
                              - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                            - not:
                                enum:
                                - true
                                - false
                          maxLength: 253
                          minLength: 1
                          type: string
                        maxItems: 10000
                        minItems: 1
                        type: array
                        description: The columns' names, for files without a header.
                      separator:
                        maxLength: 4
                        minLength: 1
                        type: string
                        description: Between fields; write a tab as "\t". By default it is inferred.
                      quote:
                        enum:
                        - '"'
                        - "'"
                        - None
                        type: string
                        description: What encloses a field, or None where quotes are ordinary text. By default a double quote, unless that would swallow whole rows.
                      escape:
                        enum:
                        - '"'
                        - \
                        type: string
                        description: What stands before a quote within a field. By default it is inferred from the first 20,000 rows.
                      nullValues:
                        description: Words that mean a blank in every column, such as NULL or "?". \N always does.
                        items:
                          allOf:
                          - anyOf:
                            - enum:
                              - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                            - not:
                                enum:
                                - true
                                - false
                          maxLength: 253
                          minLength: 1
                          type: string
                        maxItems: 32
                        type: array
                      encoding:
                        description: "The text's encoding, such as windows-1252, or utf-16 for Excel's \"Unicode text\". Default: utf-8."
                        maxLength: 32
                        pattern: ^[A-Za-z0-9_-]+$
                        type: string
                      skipRows:
                        description: 'Lines to pass over at the top of each file. A title above the header needs none. Default: 0.'
                        maximum: 1000
                        minimum: 0
                        type: integer
                      decimal:
                        enum:
                        - .
                        - ','
                        type: string
                        description: The decimal mark, where numbers such as 1.234 leave it open. The other one then groups thousands.
                      dateFormat:
                        maxLength: 63
                        minLength: 2
                        type: string
                        description: 'How dates are written where they leave it open, as for strptime: "%d/%m/%Y". A time of day may follow.'
                    type: object
                    description: What cannot be inferred from a CSV or TSV file.
                  split:
                    properties:
                      seed:
                        description: 'The only seed that moves rows between the training, validation and audit sets. Default: 0.'
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      validation:
                        description: 'The share of rows on which the search compares its trials. Default: 0.2.'
                        maximum: 0.8
                        minimum: 0.01
                        type: number
                      audit:
                        description: 'The share of rows that the search never sees, on which the chosen model is judged once. Default: 0.2.'
                        maximum: 0.8
                        minimum: 0.01
                        type: number
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .audit
                      message: validation and audit together may take at most 0.9 of the rows
                      rule: self.?validation.orValue(0.2) + self.?audit.orValue(0.2) <= 0.9
                    description: How rows are shared out between training, validation and audit.
                  s3:
                    properties:
                      endpoint:
                        maxLength: 2048
                        pattern: ^https?://[^@\s]+$
                        type: string
                        description: The URL of an S3-compatible store such as MinIO, without credentials. Without it, AWS.
                      region:
                        maxLength: 63
                        pattern: ^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$
                        type: string
                        description: The bucket's region.
                      secretName:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                        description: A Secret in the resource's namespace with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Outside a cluster it is ignored, and boto3 finds credentials as usual.
                    type: object
                    description: How to reach the object store.
                required:
                - uri
                - target
                type: object
                x-kubernetes-validations:
                - fieldPath: .uri
                  message: must be s3://bucket/key or a path
                  rule: "!has(self.uri) || !self.uri.contains('://') || self.uri.matches('^s3://[A-Za-z0-9._-]+(/|$)')"
                - fieldPath: .validationUri
                  message: must be s3://bucket/key or a path
                  rule: "!has(self.validationUri) || !self.validationUri.contains('://') || self.validationUri.matches('^s3://[A-Za-z0-9._-]+(/|$)')"
                - fieldPath: .auditUri
                  message: must be s3://bucket/key or a path
                  rule: "!has(self.auditUri) || !self.auditUri.contains('://') || self.auditUri.matches('^s3://[A-Za-z0-9._-]+(/|$)')"
                - fieldPath: .exclude
                  message: must not list the target
                  rule: '!has(self.exclude) || !(self.target in self.exclude)'
                - fieldPath: .idColumn
                  message: must not be the target
                  rule: '!has(self.idColumn) || self.idColumn != self.target'
                - fieldPath: .timeColumn
                  message: must not be the target
                  rule: '!has(self.timeColumn) || self.timeColumn != self.target'
                - fieldPath: .weightColumn
                  message: must not be the target
                  rule: '!has(self.weightColumn) || self.weightColumn != self.target'
                - fieldPath: .timeColumn
                  message: 'cannot choose the audit rows if validationUri or auditUri is set: remove one'
                  rule: '!has(self.timeColumn) || !has(self.auditUri) && !has(self.validationUri)'
                description: The table to learn from.
              fairness:
                properties:
                  constraints:
                    description: The limits that the model must meet, all at once.
                    items:
                      properties:
                        name:
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                          description: The name in status, tags and metric labels. By default it is made from the metric and the attributes.
                        attributes:
                          description: The columns whose values form the groups. Several mean their intersections.
                          items:
                            allOf:
                            - anyOf:
                              - enum:
                                - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                              - not:
                                  enum:
                                  - true
                                  - false
                            maxLength: 253
                            minLength: 1
                            type: string
                          maxItems: 8
                          minItems: 1
                          type: array
                        metric:
                          description: DemographicParity compares selection rates, EqualOpportunity true positive rates, FalsePositiveRateParity false positive rates, and EqualizedOdds both of those. BoundedGroupLoss caps each group's loss. A name with a dot is an extension's.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: must be one of DemographicParity, EqualizedOdds, EqualOpportunity, FalsePositiveRateParity, BoundedGroupLoss, or the name of an extension, which holds a dot
                            rule: self in ['DemographicParity', 'EqualizedOdds', 'EqualOpportunity', 'FalsePositiveRateParity', 'BoundedGroupLoss'] || self.contains('.')
                        maxDifference:
                          exclusiveMaximum: true
                          exclusiveMinimum: true
                          type: number
                          description: The largest gap allowed between any two groups.
                          minimum: 0
                          maximum: 1
                        minRatio:
                          exclusiveMaximum: true
                          exclusiveMinimum: true
                          type: number
                          description: The least that the lowest group's rate may be, as a share of the highest; 0.8 is the four-fifths rule.
                          minimum: 0
                          maximum: 1
                        maxLoss:
                          exclusiveMinimum: true
                          type: number
                          description: 'The highest loss allowed in any group: its error rate, or for regression its MSE or MAE, as in search.loss.'
                          minimum: 0
                        unconstrainedGroups:
                          description: "Groups that are reported but not held to the limit: a value such as \"Other\", an attribute's value such as \"race=2\", or an intersection such as \"Female & Other\"."
                          items:
                            allOf:
                            - anyOf:
                              - enum:
                                - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                              - not:
                                  enum:
                                  - true
                                  - false
                            x-kubernetes-int-or-string: true
                          maxItems: 256
                          type: array
                        referenceGroup:
                          allOf:
                          - anyOf:
                            - enum:
                              - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                            - not:
                                enum:
                                - true
                                - false
                          x-kubernetes-int-or-string: true
                          description: Compares each group with this one, such as "White" or "Male & White", and no two others with each other. The limit holds both ways round.
                      required:
                      - attributes
                      - metric
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of maxDifference, minRatio and maxLoss
                        rule: '[has(self.maxDifference), has(self.minRatio), has(self.maxLoss)].exists_one(given, given)'
                      - fieldPath: .metric
                        message: BoundedGroupLoss takes maxLoss; the other metrics take maxDifference or minRatio
                        rule: self.metric.contains('.') || (self.metric == 'BoundedGroupLoss') == has(self.maxLoss)
                      - fieldPath: .referenceGroup
                        message: maxLoss compares no groups
                        rule: '!has(self.referenceGroup) || !has(self.maxLoss)'
                      - fieldPath: .attributes
                        message: must not name a column twice
                        rule: self.attributes.all(a, self.attributes.exists_one(b, a == b))
                    maxItems: 16
                    minItems: 1
                    type: array
                  objective:
                    description: 'Which model within the limits is taken: the most accurate, or the fairest within maxLossIncrease. Default: MostAccurate.'
                    enum:
                    - MostAccurate
                    - Fairest
                    type: string
                  maxLossIncrease:
                    maximum: 1
                    minimum: 0
                    type: number
                    description: 'How much more loss still counts as comparable, as a share: 0.02 is 2% more. Under MostAccurate it changes no choice, and the card names the fairest alternative within it.'
                  lossMeasuredFrom:
                    description: "Whose loss that is a share of: the best plain model's, or that of spec.incumbent. Default: Unconstrained."
                    enum:
                    - Unconstrained
                    - Incumbent
                    type: string
                  reportedAttributes:
                    description: Further columns whose groups the model card reports, under no limit. No attribute is a feature.
                    items:
                      allOf:
                      - anyOf:
                        - enum:
                          - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                        - not:
                            enum:
                            - true
                            - false
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 16
                    type: array
                  groups:
                    description: Bins or merged groups for attributes whose raw values should not be the groups.
                    items:
                      properties:
                        attribute:
                          allOf:
                          - anyOf:
                            - enum:
                              - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                            - not:
                                enum:
                                - true
                                - false
                          description: The column, as a constraint or reportedAttributes names it.
                          maxLength: 253
                          minLength: 1
                          type: string
                        bins:
                          items:
                            type: number
                          maxItems: 64
                          minItems: 1
                          type: array
                          description: 'Rising cut points for a numeric attribute: [25, 60] gives "under 25", "25 to under 60" and "60 and over".'
                        merge:
                          items:
                            properties:
                              name:
                                allOf:
                                - anyOf:
                                  - enum:
                                    - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                                  - not:
                                      enum:
                                      - true
                                      - false
                                description: The name of the merged group.
                                maxLength: 253
                                minLength: 1
                                type: string
                              values:
                                description: The attribute's values that belong to it.
                                items:
                                  allOf:
                                  - anyOf:
                                    - enum:
                                      - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                                    - not:
                                        enum:
                                        - true
                                        - false
                                  x-kubernetes-int-or-string: true
                                maxItems: 256
                                minItems: 1
                                type: array
                            required:
                            - name
                            - values
                            type: object
                          maxItems: 64
                          minItems: 1
                          type: array
                          description: Values that count as one group.
                        rest:
                          allOf:
                          - anyOf:
                            - enum:
                              - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                            - not:
                                enum:
                                - true
                                - false
                          maxLength: 253
                          minLength: 1
                          type: string
                          description: The name of one group for all values that merge does not list. Without it, each stays a group of its own.
                      required:
                      - attribute
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of bins and merge
                        rule: has(self.bins) != has(self.merge)
                      - fieldPath: .bins
                        message: must rise
                        rule: '!has(self.bins) || self.bins.isSorted() && self.bins.all(a, self.bins.exists_one(b, a == b))'
                      - fieldPath: .rest
                        message: needs merge
                        rule: '!has(self.rest) || has(self.merge)'
                    maxItems: 16
                    type: array
                  minimumVerdict:
                    description: 'The weakest verdict that is registered. Confirmed means that the whole 95% interval is within the limit, Passed that the measured value is, and Inconclusive that only part of the interval is. For Confirmed the search aims further inside the limit. Default: Passed.'
                    enum:
                    - Passed
                    - Confirmed
                    - Inconclusive
                    type: string
                  evidence:
                    description: 'What the verdict rests on. Holdout is the audit rows alone. Where those cannot measure the limits well, Auto adds the other rows, each decided by a model that was not fitted to it. Default: Auto.'
                    enum:
                    - Auto
                    - Holdout
                    type: string
                  population:
                    description: 'Whom the limits are to hold for. Where a retraining finds that the population has shifted, Auto takes the rows since the shift. Whole takes the whole table, as suits one with seasons. Default: Auto.'
                    enum:
                    - Auto
                    - Whole
                    type: string
                  margin:
                    description: 'Auto aims inside the limit, so that the true gap is within it with 95% confidence, and cross-validates on small tables. None aims at the limit, on the validation rows. Default: Auto.'
                    enum:
                    - Auto
                    - None
                    type: string
                  attributesAtPrediction:
                    description: 'Whether a mitigation may read the attributes when the model predicts. They are never ordinary features. Default: Forbid.'
                    enum:
                    - Forbid
                    - Allow
                    type: string
                  allowManyBlanks:
                    description: 'Acknowledges that over 20% of the rows have a blank attribute, so that no constraint covers them. Default: false.'
                    type: boolean
                required:
                - constraints
                type: object
                x-kubernetes-validations:
                - fieldPath: .maxLossIncrease
                  message: objective Fairest and lossMeasuredFrom Incumbent need it
                  rule: has(self.maxLossIncrease) || self.?objective.orValue('') != 'Fairest' && self.?lossMeasuredFrom.orValue('') != 'Incumbent'
                - fieldPath: .constraints
                  message: names must differ
                  rule: self.constraints.all(a, !has(a.name) || self.constraints.exists_one(b, has(b.name) && a.name == b.name))
                - fieldPath: .groups
                  message: each entry must be the only one for its attribute, and a constraint or reportedAttributes must name it
                  rule: '!has(self.groups) || self.groups.all(g, self.groups.exists_one(h, g.attribute == h.attribute) && (self.constraints.exists(c, g.attribute in c.attributes) || has(self.reportedAttributes) && g.attribute in self.reportedAttributes))'
                description: What the model must meet on rows that it has never seen.
              decision:
                properties:
                  favorableRate:
                    exclusiveMaximum: true
                    exclusiveMinimum: true
                    type: number
                    description: The share of applicants who get data.favorableLabel. The model holds the cut-off that gives this share on rows like the table's.
                    minimum: 0
                    maximum: 1
                  threshold:
                    exclusiveMaximum: true
                    exclusiveMinimum: true
                    type: number
                    description: The model gives positiveLabel where its calibrated probability is over this.
                    minimum: 0
                    maximum: 1
                  costs:
                    properties:
                      falsePositive:
                        description: What it costs to give positiveLabel wrongly.
                        exclusiveMinimum: true
                        type: number
                        minimum: 0
                      falseNegative:
                        description: What it costs to miss positiveLabel, in the same unit.
                        exclusiveMinimum: true
                        type: number
                        minimum: 0
                    required:
                    - falsePositive
                    - falseNegative
                    type: object
                    description: 'Sets the threshold that costs least: falsePositive over the sum of the two.'
                  range:
                    items:
                      exclusiveMaximum: true
                      exclusiveMinimum: true
                      type: number
                      minimum: 0
                      maximum: 1
                    maxItems: 2
                    minItems: 2
                    type: array
                    description: Two favourable rates, such as [0.7, 0.9]. The constraints must also hold at every rate between them.
                type: object
                x-kubernetes-validations:
                - message: set exactly one of favorableRate, threshold and costs
                  rule: '[has(self.favorableRate), has(self.threshold), has(self.costs)].exists_one(given, given)'
                - fieldPath: .range
                  message: must give the lower rate first
                  rule: '!has(self.range) || size(self.range) != 2 || self.range[0] < self.range[1]'
                description: Where a binary task's score is cut. Mitigation aims at this decision, the audit judges it, and the model makes it. Without it, the loss decides.
              model:
                properties:
                  increasing:
                    description: Columns of numbers or dates, more of which never lowers the chance of positiveLabel, or in regression the prediction. That holds exactly, for every row.
                    items:
                      allOf:
                      - anyOf:
                        - enum:
                          - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                        - not:
                            enum:
                            - true
                            - false
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                  decreasing:
                    description: Columns, more of which never raises it.
                    items:
                      allOf:
                      - anyOf:
                        - enum:
                          - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                        - not:
                            enum:
                            - true
                            - false
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                  otherDirections:
                    description: 'Under Keep, a mitigation may not turn round a direction that the plain model clearly shows. It has no effect if the spec names a learner or mitigation that cannot keep directions. The card shows what turned. Default: Keep.'
                    enum:
                    - Keep
                    - Free
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .decreasing
                  message: must not name a column that is increasing
                  rule: '!has(self.increasing) || !has(self.decreasing) || !self.decreasing.exists(a, a in self.increasing)'
                description: Which way features may move the score.
              incumbent:
                properties:
                  decisionColumn:
                    allOf:
                    - anyOf:
                      - enum:
                        - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                      - not:
                          enum:
                          - true
                          - false
                    maxLength: 253
                    minLength: 1
                    type: string
                    description: Its logged decisions, or in regression its predictions. Rows where this is blank are left out.
                  scoreColumn:
                    allOf:
                    - anyOf:
                      - enum:
                        - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                      - not:
                          enum:
                          - true
                          - false
                    maxLength: 253
                    minLength: 1
                    type: string
                    description: Its logged scores, in a binary task. Between 0 and 1 they are probabilities of positiveLabel; any other scale is calibrated. Without decisionColumn, they are cut as this job's would be.
                  modelUri:
                    maxLength: 2048
                    minLength: 1
                    type: string
                    description: In place of the columns, an MLflow model such as models:/credit@champion. The trainer runs its code, with this job's credentials, and needs its requirements installed.
                  unseenRows:
                    type: string
                    description: Declares that it was trained on none of the table's rows.
                    enum:
                    - All
                  unseenSince:
                    allOf:
                    - anyOf:
                      - enum:
                        - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                      - not:
                          enum:
                          - true
                          - false
                    x-kubernetes-int-or-string: true
                    description: Or on none whose data.timeColumn is this or later.
                  unseenColumn:
                    allOf:
                    - anyOf:
                      - enum:
                        - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                      - not:
                          enum:
                          - true
                          - false
                    maxLength: 253
                    minLength: 1
                    type: string
                    description: Or on none where this column is true.
                type: object
                x-kubernetes-validations:
                - message: set either modelUri, or decisionColumn or scoreColumn or both
                  rule: has(self.modelUri) != (has(self.decisionColumn) || has(self.scoreColumn))
                - message: say which rows it never saw, by exactly one of unseenRows, unseenSince and unseenColumn
                  rule: '[has(self.unseenRows), has(self.unseenSince), has(self.unseenColumn)].exists_one(given, given)'
                - fieldPath: .modelUri
                  message: 'must not hold credentials: put them in the Secret that registry.secretName names'
                  rule: "!has(self.modelUri) || !self.modelUri.matches('://[^/]*@')"
                description: The model in use, if no job made it. The new model is compared with it.
              search:
                properties:
                  budget:
                    description: 'The most wall time for the search, such as 90s, 10m or 1h30m. Reading the data and registering are outside it. Default: 5m.'
                    maxLength: 20
                    pattern: ^([0-9]{1,6}(\.[0-9]+)?[hms])+$
                    type: string
                  loss:
                    description: 'What the search minimises. Auto is LogLoss with a decision block, MSE for regression, BalancedError when the rarest label is under 15% of the rows, and otherwise Error (1 - accuracy); of the last two, a retraining keeps the one that its model used. LogLoss and OneMinusAUC judge the probabilities, and without a decision block cut them at 0.5. Default: Auto.'
                    enum:
                    - Auto
                    - Error
                    - BalancedError
                    - OneMinusF1
                    - LogLoss
                    - OneMinusAUC
                    - MSE
                    - MAE
                    type: string
                  strategy:
                    description: 'When a configuration is mitigated: when that looks the cheaper way to improve (Adaptive), Always, Never, as the searcher chooses (AsHyperparameter), or in the second half of the budget (PostHoc). Never also keeps the attributes out of training. Default: Adaptive.'
                    enum:
                    - Adaptive
                    - Always
                    - Never
                    - AsHyperparameter
                    - PostHoc
                    type: string
                  mitigation:
                    description: "How a model is made fairer: Lagrangian, ExponentiatedGradient, GridSearch, GroupThresholds, DisparateImpactRepair or an extension's name. Auto starts with Lagrangian, and gives some of the other permitted methods a turn when that looks the cheaper way to improve. Default: Auto."
                    maxLength: 63
                    type: string
                    x-kubernetes-validations:
                    - message: must be one of Auto, Lagrangian, ExponentiatedGradient, GridSearch, GroupThresholds, DisparateImpactRepair, or the name of an extension, which holds a dot
                      rule: self in ['Auto', 'Lagrangian', 'ExponentiatedGradient', 'GridSearch', 'GroupThresholds', 'DisparateImpactRepair'] || self.contains('.')
                  learners:
                    description: "The kinds of model to try: XGBoost, LightGBM, RandomForest, ExtraTrees, Linear or an extension's name. Default: [\"XGBoost\"]."
                    items:
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: must be one of XGBoost, LightGBM, RandomForest, ExtraTrees, Linear, or the name of an extension, which holds a dot
                        rule: self in ['XGBoost', 'LightGBM', 'RandomForest', 'ExtraTrees', 'Linear'] || self.contains('.')
                    maxItems: 16
                    minItems: 1
                    type: array
                  searcher:
                    description: "What proposes configurations: CFO (which Auto means), BlendSearch, Optuna or an extension's name. Default: Auto."
                    maxLength: 63
                    type: string
                    x-kubernetes-validations:
                    - message: must be one of Auto, CFO, BlendSearch, Optuna, or the name of an extension, which holds a dot
                      rule: self in ['Auto', 'CFO', 'BlendSearch', 'Optuna'] || self.contains('.')
                  start:
                    description: "Auto is the fast start: known good configurations first, early stopping, growing samples of a large table, and an end once no trial is worth its cost. LowCost is the paper's: FLAML's spaces, from their cheapest point. Default: Auto."
                    enum:
                    - Auto
                    - LowCost
                    type: string
                  seed:
                    description: 'Seeds the searcher and the learners. It moves no row between sets. Default: 0.'
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  maxTrials:
                    minimum: 1
                    type: integer
                    description: Ends the search after this many trials, mitigations included, even if budget is left.
                  parallelism:
                    maximum: 256
                    minimum: 1
                    type: integer
                    description: "How many trials run at once. By default, the CPUs that the process may use: in a pod, its CPU limit. On Ray, all the cluster's."
                  ray:
                    properties:
                      address:
                        description: The head's Ray Client server, such as ray://raycluster-head-svc:10001.
                        maxLength: 300
                        pattern: ^ray://[\[\]A-Za-z0-9.:-]+:[0-9]{1,5}$
                        type: string
                    required:
                    - address
                    type: object
                    description: Runs the trials on an existing Ray cluster, which is sent the training and validation rows.
                type: object
                x-kubernetes-validations:
                - fieldPath: .budget
                  message: must be at least 1s
                  rule: "!has(self.budget) || duration(self.budget) >= duration('1s')"
                - fieldPath: .learners
                  message: must not name a learner twice
                  rule: '!has(self.learners) || self.learners.all(a, self.learners.exists_one(b, a == b))'
                - fieldPath: .mitigation
                  message: 'strategy Never runs no mitigation: remove this field, or use strategy Adaptive'
                  rule: self.?strategy.orValue('') != 'Never' || self.?mitigation.orValue('Auto') == 'Auto'
                description: How long to search, and over what.
              registry:
                properties:
                  trackingUri:
                    maxLength: 2048
                    minLength: 1
                    type: string
                    description: "The MLflow server. Without it: in a cluster the chart's default; elsewhere MLFLOW_TRACKING_URI, or else SQLite under ./.fairautoml/."
                  modelName:
                    maxLength: 253
                    pattern: ^[A-Za-z0-9]([A-Za-z0-9 ._-]*[A-Za-z0-9])?$
                    type: string
                    description: The registered model, and the experiment that holds its runs. By default NAMESPACE.NAME.
                  alias:
                    description: 'The alias that is moved to the registered version. Default: candidate.'
                    maxLength: 63
                    pattern: ^[A-Za-z0-9_-]+$
                    type: string
                  secretName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                    description: A Secret in the resource's namespace whose keys become the trainer's environment, such as MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD.
                  allowForeignModel:
                    description: 'Allows adding versions to a registered model that another namespace, or someone else, made. Default: false.'
                    type: boolean
                type: object
                x-kubernetes-validations:
                - fieldPath: .alias
                  message: MLflow reserves latest, and v followed by a number
                  rule: "!has(self.alias) || !self.alias.lowerAscii().matches('^(latest|v[0-9]+)$')"
                - fieldPath: .trackingUri
                  message: 'must not hold credentials: put them in the Secret that registry.secretName names'
                  rule: "!has(self.trackingUri) || !self.trackingUri.matches('://[^/]*@')"
                description: Where in MLflow the model goes.
              governance:
                properties:
                  owner:
                    allOf:
                    - anyOf:
                      - enum:
                        - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                      - not:
                          enum:
                          - true
                          - false
                    maxLength: 253
                    minLength: 1
                    type: string
                    description: The team or person who answers for the model.
                  intendedUse:
                    maxLength: 4000
                    minLength: 1
                    type: string
                    description: Which decisions the model is for, and about whom.
                  limits:
                    maxLength: 4000
                    minLength: 1
                    type: string
                    description: What it must not be used for, and what is known to be wrong with it or its data.
                type: object
                description: Shown on the model card. An edit updates the card, and starts no new search.
              pod:
                properties:
                  resources:
                    properties:
                      requests:
                        additionalProperties:
                          allOf:
                          - anyOf:
                            - enum:
                              - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                            - not:
                                enum:
                                - true
                                - false
                          x-kubernetes-int-or-string: true
                        type: object
                        description: What the pod is guaranteed, as in a container's resources.
                      limits:
                        additionalProperties:
                          allOf:
                          - anyOf:
                            - enum:
                              - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                            - not:
                                enum:
                                - true
                                - false
                          x-kubernetes-int-or-string: true
                        type: object
                        description: The most that the pod may use. The CPU limit, or without one the request, sets the number of workers.
                    type: object
                    description: The trainer's requests and limits. The chart's defaults apply to each resource that is not mentioned here.
                  serviceAccountName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                    description: The pod's service account, for cloud identities such as IRSA. Its Kubernetes token is not mounted.
                  caBundle:
                    properties:
                      configMapName:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                        description: A ConfigMap in the resource's namespace.
                      secretName:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                        description: A Secret in the resource's namespace. Only the one key is mounted.
                      key:
                        description: 'The key that holds the certificates, as PEM. Default: ca.crt.'
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: needs exactly one of configMapName and secretName
                      rule: has(self.configMapName) != has(self.secretName)
                    description: Private certificate authorities to trust for S3 and MLflow, beside the public ones.
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels for the pod. The resource's own are not passed on.
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the pod.
                    type: object
                  env:
                    description: More environment variables, such as HTTPS_PROXY, as in a container.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 64
                    type: array
                  volumes:
                    description: Volumes, of the kinds that the restricted Pod Security level allows.
                    items:
                      properties:
                        name:
                          description: What volumeMounts calls it.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        configMap:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: As in a Pod.
                        csi:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: As in a Pod.
                        emptyDir:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: As in a Pod.
                        ephemeral:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: As in a Pod.
                        persistentVolumeClaim:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: As in a Pod.
                        projected:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: As in a Pod.
                        secret:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: As in a Pod.
                      required:
                      - name
                      type: object
                    maxItems: 64
                    type: array
                  volumeMounts:
                    description: As in a container. data.uri can be an absolute path in one. One at /tmp replaces the scratch space.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 64
                    type: array
                  fsGroup:
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                    description: The group that is given the volumes, as in a Pod's securityContext. The trainer runs as the image's user, 65532, unless the cluster assigns one.
                  imagePullSecrets:
                    description: As in a Pod, beside the chart's.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 64
                    type: array
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: As in a Pod.
                    type: object
                  affinity:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    description: As in a Pod.
                  tolerations:
                    description: As in a Pod.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 64
                    type: array
                  topologySpreadConstraints:
                    description: As in a Pod.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 64
                    type: array
                  priorityClassName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                    description: As in a Pod.
                  runtimeClassName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                    description: As in a Pod.
                  schedulerName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                    description: As in a Pod.
                  ttlSecondsAfterFinished:
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                    description: 'How long the finished pod is kept for its log: by default an hour after a success, and a day after a failure.'
                type: object
                description: The trainer's pod. Ignored outside a cluster.
              suspend:
                description: "Stops the trainer's pod, or holds it back. Once this is false again, the search goes on with the budget that is left. Ignored outside a cluster. Default: false."
                type: boolean
              deadline:
                maxLength: 20
                pattern: ^([0-9]{1,6}(\.[0-9]+)?[hms])+$
                type: string
                description: The most time from the last edit that started a pod until the outcome, such as 2h, with all waiting and retries. The job then fails as DeadlineExceeded. Ignored outside a cluster.
              rerunToken:
                allOf:
                - anyOf:
                  - enum:
                    - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                  - not:
                      enum:
                      - true
                      - false
                x-kubernetes-int-or-string: true
                description: A new value asks for a new search on the same inputs.
            required:
            - data
            - fairness
            type: object
            x-kubernetes-validations:
            - fieldPath: .fairness.constraints
              message: 'Regression has no rates to compare: use metric BoundedGroupLoss'
              rule: self.?task.orValue('BinaryClassification') != 'Regression' || self.fairness.constraints.all(c, !(c.metric in ['DemographicParity', 'EqualizedOdds', 'EqualOpportunity', 'FalsePositiveRateParity']))
            - fieldPath: .search.loss
              message: Regression takes MSE or MAE; classification takes the other losses
              rule: self.?search.?loss.orValue('Auto') == 'Auto' || (self.?task.orValue('BinaryClassification') == 'Regression') == (self.?search.?loss.orValue('Auto') in ['MSE', 'MAE'])
            - fieldPath: .task
              message: decision and the losses LogLoss and OneMinusAUC are for BinaryClassification
              rule: self.?task.orValue('BinaryClassification') == 'BinaryClassification' || !(has(self.decision) || self.?search.?loss.orValue('Auto') in ['LogLoss', 'OneMinusAUC'])
            - fieldPath: .model
              message: 'several classes have no order: remove increasing and decreasing'
              rule: self.?task.orValue('BinaryClassification') != 'MulticlassClassification' || !(size(self.?model.?increasing.orValue([])) + size(self.?model.?decreasing.orValue([])) > 0)
            - fieldPath: .data
              message: 'Regression has no labels: remove positiveLabel and favorableLabel'
              rule: self.?task.orValue('BinaryClassification') != 'Regression' || !has(self.data.positiveLabel) && !has(self.data.favorableLabel)
            - fieldPath: .fairness.constraints
              message: the target cannot be an attribute
              rule: self.fairness.constraints.all(c, !(self.data.target in c.attributes))
            - fieldPath: .fairness.reportedAttributes
              message: the target cannot be an attribute
              rule: '!has(self.fairness.reportedAttributes) || !(self.data.target in self.fairness.reportedAttributes)'
            - fieldPath: .search.mitigation
              message: ExponentiatedGradient cannot aim at a cut-off, so takes neither decision nor the losses LogLoss and OneMinusAUC; or use Lagrangian, which takes any job
              rule: self.?search.?mitigation.orValue('') != 'ExponentiatedGradient' || !(has(self.decision) || self.?search.?loss.orValue('Auto') in ['LogLoss', 'OneMinusAUC'])
            - fieldPath: .search.mitigation
              message: ExponentiatedGradient cannot keep model.increasing or model.decreasing; or use Lagrangian, which takes any job
              rule: self.?search.?mitigation.orValue('') != 'ExponentiatedGradient' || !(size(self.?model.?increasing.orValue([])) + size(self.?model.?decreasing.orValue([])) > 0)
            - fieldPath: .search.mitigation
              message: GridSearch cannot aim at a cut-off, so takes neither decision nor the losses LogLoss and OneMinusAUC; or use Lagrangian, which takes any job
              rule: self.?search.?mitigation.orValue('') != 'GridSearch' || !(has(self.decision) || self.?search.?loss.orValue('Auto') in ['LogLoss', 'OneMinusAUC'])
            - fieldPath: .search.mitigation
              message: 'GroupThresholds reads the attributes at prediction: set fairness.attributesAtPrediction to Allow; or use Lagrangian, which takes any job'
              rule: self.?search.?mitigation.orValue('') != 'GroupThresholds' || self.fairness.?attributesAtPrediction.orValue('') == 'Allow'
            - fieldPath: .search.mitigation
              message: GroupThresholds cannot aim at a cut-off, so takes neither decision nor the losses LogLoss and OneMinusAUC; or use Lagrangian, which takes any job
              rule: self.?search.?mitigation.orValue('') != 'GroupThresholds' || !(has(self.decision) || self.?search.?loss.orValue('Auto') in ['LogLoss', 'OneMinusAUC'])
            - fieldPath: .search.mitigation
              message: GroupThresholds cannot keep model.increasing or model.decreasing; or use Lagrangian, which takes any job
              rule: self.?search.?mitigation.orValue('') != 'GroupThresholds' || !(size(self.?model.?increasing.orValue([])) + size(self.?model.?decreasing.orValue([])) > 0)
            - fieldPath: .search.mitigation
              message: GroupThresholds takes one constraint; or use Lagrangian, which takes any job
              rule: self.?search.?mitigation.orValue('') != 'GroupThresholds' || size(self.fairness.constraints) == 1
            - fieldPath: .search.mitigation
              message: GroupThresholds takes only the task BinaryClassification; or use Lagrangian, which takes any job
              rule: self.?search.?mitigation.orValue('') != 'GroupThresholds' || self.?task.orValue('BinaryClassification') in ['BinaryClassification']
            - fieldPath: .search.mitigation
              message: GroupThresholds takes only the loss Error or BalancedError; or use Lagrangian, which takes any job
              rule: self.?search.?mitigation.orValue('') != 'GroupThresholds' || self.?search.?loss.orValue('Auto') in ['Auto', 'Error', 'BalancedError']
            - fieldPath: .search.mitigation
              message: GroupThresholds takes only the limit maxDifference; or use Lagrangian, which takes any job
              rule: self.?search.?mitigation.orValue('') != 'GroupThresholds' || self.fairness.constraints.all(c, has(c.maxDifference))
            - fieldPath: .search.mitigation
              message: 'DisparateImpactRepair reads the attributes at prediction: set fairness.attributesAtPrediction to Allow; or use Lagrangian, which takes any job'
              rule: self.?search.?mitigation.orValue('') != 'DisparateImpactRepair' || self.fairness.?attributesAtPrediction.orValue('') == 'Allow'
            - fieldPath: .search.mitigation
              message: DisparateImpactRepair takes one constraint; or use Lagrangian, which takes any job
              rule: self.?search.?mitigation.orValue('') != 'DisparateImpactRepair' || size(self.fairness.constraints) == 1
            - fieldPath: .search.mitigation
              message: DisparateImpactRepair takes only the metric DemographicParity; or use Lagrangian, which takes any job
              rule: self.?search.?mitigation.orValue('') != 'DisparateImpactRepair' || self.fairness.constraints.all(c, c.metric in ['DemographicParity'])
            - fieldPath: .fairness.constraints
              message: "no built-in mitigation can meet an extension's metric: use strategy Never, or an extension's mitigation"
              rule: self.fairness.constraints.all(c, !c.metric.contains('.')) || self.?search.?mitigation.hasValue() && self.search.mitigation.contains('.') || self.?search.?strategy.orValue('') == 'Never'
            - fieldPath: .search.learners
              message: only XGBoost and LightGBM can keep model.increasing and model.decreasing
              rule: "!(size(self.?model.?increasing.orValue([])) + size(self.?model.?decreasing.orValue([])) > 0) || !self.?search.?learners.hasValue() || self.search.learners.all(a, a in ['XGBoost', 'LightGBM'])"
            - fieldPath: .search.mitigation
              message: an extension's mitigation is not known to keep model.increasing or model.decreasing
              rule: "!(size(self.?model.?increasing.orValue([])) + size(self.?model.?decreasing.orValue([])) > 0) || !(self.?search.?mitigation.hasValue() && self.search.mitigation.contains('.'))"
            - fieldPath: .fairness.objective
              message: Fairest needs the default search.mitigation or Lagrangian, search.start and fairness.margin Auto, and a strategy that mitigates
              rule: self.fairness.?objective.orValue('') != 'Fairest' || self.?search.?mitigation.orValue('Auto') in ['Auto', 'Lagrangian'] && self.?search.?start.orValue('Auto') == 'Auto' && self.fairness.?margin.orValue('Auto') == 'Auto' && self.?search.?strategy.orValue('') != 'Never'
            - fieldPath: .fairness.lossMeasuredFrom
              message: Incumbent needs spec.incumbent
              rule: self.fairness.?lossMeasuredFrom.orValue('') != 'Incumbent' || has(self.incumbent)
            - fieldPath: .incumbent.unseenSince
              message: needs data.timeColumn
              rule: '!has(self.incumbent) || !has(self.incumbent.unseenSince) || has(self.data.timeColumn)'
            - fieldPath: .incumbent.scoreColumn
              message: is for BinaryClassification; use decisionColumn
              rule: "!has(self.incumbent) || !has(self.incumbent.scoreColumn) || self.?task.orValue('BinaryClassification') == 'BinaryClassification'"
            - fieldPath: .deadline
              message: must be longer than search.budget, which is 5m by default
              rule: "!has(self.deadline) || duration(self.deadline) > duration(self.?search.?budget.orValue('5m'))"
          status:
            description: How the latest run stands.
            default:
              observedGeneration: -1
            properties:
              phase:
                description: 'Where the run stands. Default: Pending.'
                enum:
                - Pending
                - Running
                - Suspended
                - Succeeded
                - Failed
                type: string
              reason:
                type: string
                description: Why, in one word, such as Registered, AuditFailed, Released, Breached or InvalidData.
              message:
                type: string
                description: What happened, and what to do about it.
              verdict:
                enum:
                - Confirmed
                - Passed
                - Inconclusive
                - Failed
                type: string
                description: The verdict of the model's worst constraint.
              evidence:
                enum:
                - Holdout
                - CrossFitted
                type: string
                description: 'What the verdict rests on: the audit rows alone (Holdout), or those and cross-fitted decisions on all the other rows (CrossFitted).'
              model:
                properties:
                  uri:
                    description: Where MLflow loads the audited model from, registered or not.
                    type: string
                  name:
                    description: The registered model's name.
                    type: string
                  version:
                    type: string
                    description: The version, if the model was registered and has not been deleted.
                  holdsAlias:
                    type: boolean
                    description: Whether the job's alias pointed at that version when the run ended. It does not if the incumbent is clearly better, or a person has moved it.
                  aliasVersion:
                    type: string
                    description: The version that the alias pointed at then, if any.
                  trackingUri:
                    type: string
                    description: The MLflow server.
                required:
                - uri
                - name
                type: object
                description: The model that was audited.
              lossName:
                type: string
                description: The loss that the search minimised.
              loss:
                type: number
                description: The model's loss on the audit rows.
              unconstrainedLoss:
                type: number
                description: The audit loss of the best trial without mitigation, fair or not. Absent if the strategy ran none.
              constraints:
                items:
                  properties:
                    name:
                      description: The constraint's name.
                      type: string
                    value:
                      description: The gap, ratio or worst group's loss.
                      type: number
                    lower:
                      description: The lower end of the value's 95% interval.
                      type: number
                    upper:
                      description: The upper end of the value's 95% interval.
                      type: number
                    maxDifference:
                      type: number
                      description: The limit, if it is a difference.
                    minRatio:
                      type: number
                      description: The limit, if it is a ratio.
                    maxLoss:
                      type: number
                      description: The limit, if it is a loss.
                    verdict:
                      description: How the value and its interval stand to the limit.
                      enum:
                      - Confirmed
                      - Passed
                      - Inconclusive
                      - Failed
                      type: string
                    coverage:
                      items:
                        properties:
                          group:
                            description: The group's name.
                            type: string
                          share:
                            description: The share of its audit rows that have an outcome.
                            type: number
                        required:
                        - group
                        - share
                        type: object
                      type: array
                      description: 'If it needs outcomes and some are missing: how much of each group it speaks of. In a status, the lowest 8.'
                  required:
                  - name
                  - value
                  - lower
                  - upper
                  - verdict
                  type: object
                type: array
                description: Each constraint, measured on the rows that `evidence` names.
              worstConstraint:
                properties:
                  name:
                    description: The constraint's name.
                    type: string
                  value:
                    description: Its gap, ratio or worst group's loss.
                    type: number
                  limit:
                    description: Its limit, such as <=0.05 or >=0.8.
                    type: string
                required:
                - name
                - value
                - limit
                type: object
                description: Of the constraints with the worst verdict, the one that is least within its limit.
              champion:
                enum:
                - Passes
                - Fails
                - NotComparable
                type: string
                description: How the version that was @champion when the run ended stands on the audit rows, if there was one.
              dataFingerprint:
                type: string
                description: The start of a hash of the table's content.
              holders:
                items:
                  properties:
                    alias:
                      description: The job's alias, or champion; or (incumbent) for spec.incumbent, where that is neither.
                      type: string
                    version:
                      description: The version that held it when this run ended.
                      type: string
                    source:
                      type: string
                      description: For spec.incumbent, its column or URI.
                    notComparable:
                      type: string
                      description: Why it could not be judged on this run's audit rows. It then has no figures.
                    rows:
                      type: integer
                      description: "How many of this run's audit rows it was judged on: those that it provably never saw."
                    loss:
                      type: number
                      description: Its loss on them.
                    verdict:
                      enum:
                      - Confirmed
                      - Passed
                      - Inconclusive
                      - Failed
                      type: string
                      description: Its verdict on them, under this spec's constraints.
                    passes:
                      type: boolean
                      description: Whether it would be registered today. Where the audit rows are too few for a verdict, its own stands unless they show Failed.
                    recentRows:
                      type: integer
                      description: How many rows have arrived since it was trained, if they are enough to judge it on.
                    recentVerdict:
                      enum:
                      - Confirmed
                      - Passed
                      - Inconclusive
                      - Failed
                      type: string
                      description: Its verdict on all of those. With Failed it does not pass.
                    changed:
                      type: number
                      description: The share of its decisions on the audit rows that the new model changes; in regression, the mean change.
                    replaced:
                      description: 'Whether this run moved the alias away from it. Default: false.'
                      type: boolean
                  required:
                  - alias
                  - version
                  type: object
                type: array
                description: The earlier versions that held the job's alias and champion, and any spec.incumbent, judged on the same rows.
              trials:
                properties:
                  search:
                    description: 'Trials without mitigation. Default: 0.'
                    type: integer
                  mitigation:
                    description: 'Trials with mitigation. Default: 0.'
                    type: integer
                type: object
                description: The trials of this run.
              spend:
                properties:
                  searchSeconds:
                    description: 'Worker-seconds in trials without mitigation. Default: 0.'
                    type: number
                  effectiveMitigationSeconds:
                    description: 'Worker-seconds in mitigations that gave the best fair model so far, or the chosen one. Default: 0.'
                    type: number
                  wastedMitigationSeconds:
                    description: 'Worker-seconds in the other mitigations, stopped ones included. Default: 0.'
                    type: number
                type: object
                description: Where this run's budget went.
              wholeSearch:
                properties:
                  trials:
                    properties:
                      search:
                        description: 'Trials without mitigation. Default: 0.'
                        type: integer
                      mitigation:
                        description: 'Trials with mitigation. Default: 0.'
                        type: integer
                    type: object
                    description: How many trials.
                  spend:
                    properties:
                      searchSeconds:
                        description: 'Worker-seconds in trials without mitigation. Default: 0.'
                        type: number
                      effectiveMitigationSeconds:
                        description: 'Worker-seconds in mitigations that gave the best fair model so far, or the chosen one. Default: 0.'
                        type: number
                      wastedMitigationSeconds:
                        description: 'Worker-seconds in the other mitigations, stopped ones included. Default: 0.'
                        type: number
                    type: object
                    description: What they cost.
                type: object
                description: The search behind the result, if all of it was done for this request, by whichever pods.
              runId:
                type: string
                description: The MLflow run that holds the trials and the evidence.
              observedGeneration:
                type: integer
                description: The generation of the spec that this status describes; -1 until the operator has seen the resource.
              conditions:
                description: Ready, Reconciling and Stalled, as kstatus defines them.
                items:
                  properties:
                    type:
                      description: 'Ready: all is as the spec asks. Reconciling: work is under way. Stalled: it needs a person.'
                      enum:
                      - Ready
                      - Reconciling
                      - Stalled
                      type: string
                    status:
                      description: Whether the condition holds.
                      enum:
                      - 'True'
                      - 'False'
                      type: string
                    reason:
                      description: Why, in one word.
                      type: string
                    message:
                      description: Why, in a sentence.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this condition describes.
                      type: integer
                    lastTransitionTime:
                      description: When the condition's status last changed.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - observedGeneration
                  - lastTransitionTime
                  type: object
                type: array
              totalTrials:
                properties:
                  search:
                    description: 'Trials without mitigation. Default: 0.'
                    type: integer
                  mitigation:
                    description: 'Trials with mitigation. Default: 0.'
                    type: integer
                type: object
                description: The trials of all runs of this resource. It only grows.
              totalSpend:
                properties:
                  searchSeconds:
                    description: 'Worker-seconds in trials without mitigation. Default: 0.'
                    type: number
                  effectiveMitigationSeconds:
                    description: 'Worker-seconds in mitigations that gave the best fair model so far, or the chosen one. Default: 0.'
                    type: number
                  wastedMitigationSeconds:
                    description: 'Worker-seconds in the other mitigations, stopped ones included. Default: 0.'
                    type: number
                type: object
                description: The spend of all runs of this resource. It only grows.
              counted:
                items:
                  properties:
                    trials:
                      properties:
                        search:
                          description: 'Trials without mitigation. Default: 0.'
                          type: integer
                        mitigation:
                          description: 'Trials with mitigation. Default: 0.'
                          type: integer
                      type: object
                      description: How many trials.
                    spend:
                      properties:
                        searchSeconds:
                          description: 'Worker-seconds in trials without mitigation. Default: 0.'
                          type: number
                        effectiveMitigationSeconds:
                          description: 'Worker-seconds in mitigations that gave the best fair model so far, or the chosen one. Default: 0.'
                          type: number
                        wastedMitigationSeconds:
                          description: 'Worker-seconds in the other mitigations, stopped ones included. Default: 0.'
                          type: number
                      type: object
                      description: What they cost.
                    uid:
                      description: The pod or job.
                      type: string
                  required:
                  - uid
                  type: object
                type: array
                description: What the totals already hold of each pod, or each job of a schedule, that still exists.
              progress:
                properties:
                  stage:
                    description: 'What the trainer is doing. Default: Starting.'
                    enum:
                    - Starting
                    - Reading
                    - Searching
                    - Auditing
                    - Registering
                    type: string
                  elapsedSeconds:
                    type: integer
                    description: How much of the budget is used, by earlier pods too.
                  budgetSeconds:
                    type: integer
                    description: The whole budget.
                  fairLoss:
                    type: number
                    description: The best fair loss so far, on the held-out rows. It is no audit figure.
                type: object
                description: How far the running trainer is.
              attempt:
                properties:
                  number:
                    description: How many Jobs have been started for this resource.
                    type: integer
                  jobName:
                    description: The batch Job.
                    type: string
                  inputs:
                    description: A hash of the fields that affect the outcome.
                    type: string
                  request:
                    description: The same for all Jobs since those fields last changed.
                    type: string
                  generation:
                    description: The generation of the spec that the Job was made from.
                    type: integer
                  queue:
                    type: string
                    description: The Kueue queue that the Job was made for.
                  failures:
                    description: "How many of the request's Jobs have failed since the last edit, disruptions and outages aside. Default: 0."
                    type: integer
                  outages:
                    description: 'How many have failed for a reason that is retried without limit. Default: 0.'
                    type: integer
                  startedAt:
                    type: string
                    description: When the first of those Jobs was planned. spec.deadline counts from here.
                  finishedAt:
                    type: string
                    description: When the Job's outcome was stored here.
                  retryAt:
                    type: string
                    description: When the next Job starts, if this one's failure is worth retrying.
                required:
                - number
                - jobName
                - inputs
                - request
                - generation
                type: object
                description: The latest Job.
            type: object
