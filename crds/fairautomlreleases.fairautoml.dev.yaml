# Made from api/fairautoml_api by `make generate`; do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: fairautomlreleases.fairautoml.dev
spec:
  group: fairautoml.dev
  scope: Namespaced
  names:
    kind: FairAutoMLRelease
    plural: fairautomlreleases
    singular: fairautomlrelease
    shortNames:
    - fairrelease
    categories:
    - fairautoml
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Version
      type: string
      jsonPath: .status.model.version
    - name: Reason
      type: string
      jsonPath: .status.reason
    - name: Rows
      type: integer
      jsonPath: .status.monitor.rows
    - name: Recent
      type: number
      jsonPath: .status.monitor.worstConstraint.value
    - name: Limit
      type: string
      jsonPath: .status.monitor.worstConstraint.limit
    - name: Last pass
      type: date
      jsonPath: .status.lastPassTime
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Model
      type: string
      jsonPath: .status.model.name
      priority: 1
    - name: Message
      type: string
      jsonPath: .status.message
      priority: 1
    schema:
      openAPIV3Schema:
        description: Says which version of a model is in use, and watches whether its decisions are still fair.
        type: object
        required:
        - spec
        properties:
          spec:
            description: What is asked for.
            properties:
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
                    description: The registered model. By default NAMESPACE.NAME.
                  alias:
                    description: 'The alias of the version in use. Default: champion.'
                    maxLength: 63
                    pattern: ^[A-Za-z0-9_-]+$
                    type: string
                  secretName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                    description: A Secret in the resource's namespace whose keys become the trainer's environment, such as MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD.
                  allowForeignModel:
                    description: 'Allows a registered model that another namespace, or someone else, made; and a version that no job audited. Default: false.'
                    type: boolean
                type: object
                x-kubernetes-validations:
                - fieldPath: .alias
                  message: MLflow reserves latest, and v followed by a number
                  rule: "!has(self.alias) || !self.alias.lowerAscii().matches('^(latest|v[0-9]+)$')"
                - fieldPath: .trackingUri
                  message: 'must not hold credentials: put them in the Secret that registry.secretName names'
                  rule: "!has(self.trackingUri) || !self.trackingUri.matches('://[^/]*@')"
                description: The registered model, and its alias.
              version:
                maximum: 2147483647
                minimum: 1
                type: integer
                description: An edit of this points the alias at that version. Without it, the alias is followed.
              monitor:
                properties:
                  schedule:
                    description: When a pass reads the new traffic, written as a FairAutoMLSchedule's.
                    maxLength: 253
                    minLength: 1
                    type: string
                  timeZone:
                    description: "The schedule's time zone, such as Europe/Paris. Default: UTC."
                    maxLength: 63
                    minLength: 1
                    type: string
                  traffic:
                    properties:
                      uri:
                        description: A prefix that gains files, as s3://bucket/prefix/, or a folder. They are CSV or Parquet tables, or KServe's inference logs, whose names end in .json.
                        maxLength: 2048
                        minLength: 1
                        type: string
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
                        description: The decision that was served. Without it, the version is run on a table's rows. In KServe's logs it chooses among several outputs.
                      decisionLabels:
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
                        description: "The model's label for each logged decision that is spelt otherwise, as in {approve: repaid}. \"\" means that none was made."
                        maxProperties: 128
                        type: object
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
                        description: Rows with the same value here count once, and attributes and outcomes are joined by it. Where people apply again, name the person. By default the version's data.idColumn, if the traffic has it and nothing is joined.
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
                        description: The date or moment of each decision, in UTC unless it has a zone. Without it, a row dates from when its file was written.
                      versionColumn:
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
                        description: The number of the version that made each decision, as in 3 or v3. Without it, a row belongs to the version that had the alias at its time.
                      since:
                        maxLength: 20
                        pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}:[0-9]{2}Z)?$
                        type: string
                        description: Earlier rows are left out, as in 2027-01-31 or 2027-01-31T12:00:00Z. An edit counts afresh.
                      maxSilence:
                        maxLength: 20
                        pattern: ^([0-9]{1,5}[dhms])+$
                        type: string
                        description: How long there may be no new row before the traffic counts as stopped. By default three days, or twice the time between two passes if that is longer.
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
                        description: How to reach the object store, for attributes and outcomes too.
                    required:
                    - uri
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .uri
                      message: must be s3://bucket/key or a path
                      rule: "!has(self.uri) || !self.uri.contains('://') || self.uri.matches('^s3://[A-Za-z0-9._-]+(/|$)')"
                    description: The decisions that were served, or the rows that were decided.
                  attributes:
                    properties:
                      uri:
                        description: A table, or a prefix of them, with traffic.idColumn and the attributes. Of one id's rows, the latest counts.
                        maxLength: 2048
                        minLength: 1
                        type: string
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
                    required:
                    - uri
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .uri
                      message: must be s3://bucket/key or a path
                      rule: "!has(self.uri) || !self.uri.contains('://') || self.uri.matches('^s3://[A-Za-z0-9._-]+(/|$)')"
                    description: The people's attributes, where the traffic lacks them.
                  outcomes:
                    properties:
                      uri:
                        description: A table, or a prefix of them, with traffic.idColumn and the outcome. Of one id's rows, the latest counts.
                        maxLength: 2048
                        minLength: 1
                        type: string
                      column:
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
                        description: The outcome's column. By default the version's data.target.
                      delay:
                        description: The age at which a file of traffic is joined to its outcomes, once and for all, such as 90d. Outcomes that come early are not typical, so give them all time to arrive.
                        maxLength: 20
                        pattern: ^([0-9]{1,5}[dhms])+$
                        type: string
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
                    required:
                    - uri
                    - delay
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .uri
                      message: must be s3://bucket/key or a path
                      rule: "!has(self.uri) || !self.uri.contains('://') || self.uri.matches('^s3://[A-Za-z0-9._-]+(/|$)')"
                    description: What became of the people. Without it, the constraints that need labels are not watched.
                  policy:
                    properties:
                      constraints:
                        description: As in a job's fairness.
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
                      groups:
                        description: As in a job's fairness.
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
                      task:
                        description: 'As in a job. Default: BinaryClassification.'
                        enum:
                        - BinaryClassification
                        - MulticlassClassification
                        - Regression
                        type: string
                      labels:
                        description: 'All the decisions that a classifier can make. 0 and 1 stand for false and true too. Default: [0, 1].'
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
                        maxItems: 100
                        minItems: 2
                        type: array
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
                        description: As in a job's data.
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
                        description: As in a job's data.
                      loss:
                        description: 'What maxLoss caps in regression. Default: MSE.'
                        enum:
                        - MSE
                        - MAE
                        type: string
                    required:
                    - constraints
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .constraints
                      message: 'Regression has no rates to compare: use metric BoundedGroupLoss'
                      rule: self.?task.orValue('') != 'Regression' || self.constraints.all(c, !(c.metric in ['DemographicParity', 'EqualizedOdds', 'EqualOpportunity', 'FalsePositiveRateParity']))
                    description: What a version that no job made is held to. A job's version has its own constraints and groups. An edit counts afresh.
                  retrain:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                    description: A FairAutoMLSchedule in this namespace, which a breach starts. Ignored outside a cluster.
                  restartToken:
                    allOf:
                    - anyOf:
                      - enum:
                        - quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean
                      - not:
                          enum:
                          - true
                          - false
                    x-kubernetes-int-or-string: true
                    description: 'A new value drops the counts and any breach, and reads the traffic again: for when the traffic was wrong.'
                required:
                - schedule
                - traffic
                type: object
                x-kubernetes-validations:
                - fieldPath: .schedule
                  message: 'must not name a time zone: use timeZone'
                  rule: "!self.schedule.contains('TZ=')"
                - fieldPath: .traffic.idColumn
                  message: 'attributes and outcomes are joined by it: name it'
                  rule: has(self.traffic.idColumn) || !has(self.attributes) && !has(self.outcomes)
                description: Watches the version's decisions. Without it, a pass checks the registry every hour.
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
                description: A new value points the alias at `version` again, after a person has moved it.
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
                description: The pod of each pass. Ignored outside a cluster.
              suspend:
                description: 'Runs no pass, so the alias stays and nothing is watched. Ignored outside a cluster. Default: false.'
                type: boolean
            type: object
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
              model:
                properties:
                  name:
                    description: The registered model's name.
                    type: string
                  version:
                    description: The version that has the alias.
                    type: string
                  uri:
                    description: Where MLflow loads it from.
                    type: string
                  storageUri:
                    description: "Where its files are, as for KServe's storageUri. An mlflow-artifacts: URI is reached through the server."
                    type: string
                  trackingUri:
                    description: The MLflow server.
                    type: string
                  verdict:
                    enum:
                    - Confirmed
                    - Passed
                    - Inconclusive
                    - Failed
                    type: string
                    description: Its audit's verdict. Absent if no job audited it.
                  standing:
                    type: string
                    description: 'What its tag fairautoml.standing says today: Breached, FailedRetest, NotMeasured, NoBreach or PassedRetest.'
                  releasedAt:
                    type: string
                    description: When a release last pointed an alias at it.
                  revision:
                    type: string
                    description: The Git revision of that release.
                required:
                - name
                - version
                - uri
                - storageUri
                - trackingUri
                type: object
                description: The version in use.
              monitor:
                properties:
                  rows:
                    description: 'The decisions of this version that have been read, each id once. Default: 0.'
                    type: integer
                  repeated:
                    description: 'Rows that were left out, as their id had come before. Default: 0.'
                    type: integer
                  undecided:
                    description: 'Rows that were left out, as they have no decision. Default: 0.'
                    type: integer
                  ofOtherVersions:
                    description: 'Rows that were read and left out, as their time, version or id is of another version. Default: 0.'
                    type: integer
                  unjoined:
                    description: "Of `rows`, those that lack an attribute and whose id the attributes' table does not have. Default: 0."
                    type: integer
                  withoutGroup:
                    description: 'Of `rows`, those that some constraint cannot place, as an attribute is blank or unjoined. Default: 0.'
                    type: integer
                  matured:
                    description: 'Rows that have reached outcomes.delay. Default: 0.'
                    type: integer
                  withoutOutcome:
                    description: 'Of `matured`, those that had no outcome then. Default: 0.'
                    type: integer
                  breachedAt:
                    type: string
                    description: The time of the rows that raised the alarm. A breach stands for as long as the version is in use.
                  evidence:
                    description: "The e-value against the model's being within its limits. At 20 the alarm is raised. Default: 0."
                    type: number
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
                    description: Of the recent figures, the one that is least within its limit.
                  uncovered:
                    description: 'The share of the latest rows that lack an attribute; or 1 if they hold no two groups to compare. Default: 0.'
                    type: number
                  files:
                    description: 'Files that have been read. Default: 0.'
                    type: integer
                  waitingFiles:
                    description: 'Files that are due, and wait for a table or a response that is behind. Default: 0.'
                    type: integer
                  changedFiles:
                    description: 'Files that were overwritten and not read again, as no id tells their new rows from the old. Default: 0.'
                    type: integer
                  expiredFiles:
                    description: 'Files that were deleted before outcomes.delay. Default: 0.'
                    type: integer
                  unreadableFiles:
                    description: 'Files that could not be read. Each pass tries them again. Default: 0.'
                    type: integer
                  lastTrafficTime:
                    type: string
                    description: When the latest file that had a new row was written.
                  trafficStopped:
                    description: 'Whether that was longer ago than traffic.maxSilence. Default: false.'
                    type: boolean
                  runId:
                    type: string
                    description: The MLflow run that holds the counts and the page of their history.
                  constraints:
                    description: Each constraint that is watched.
                    items:
                      properties:
                        name:
                          description: The constraint's name.
                          type: string
                        breached:
                          description: 'Whether the sequential test has found it outside its limit. Default: false.'
                          type: boolean
                        recent:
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
                          description: On the latest batches that hold 5,000 rows. Absent until there are groups to compare.
                        lifetime:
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
                          description: On all rows, with an interval that holds however often it is looked at.
                      required:
                      - name
                      type: object
                    type: array
                type: object
                description: How its decisions stand.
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
                description: The latest pass.
              lastPassTime:
                type: string
                description: When a pass last ended.
              nextPassTime:
                type: string
                description: When the first pass after that was or is due. Absent while suspended.
              lastRunNow:
                type: string
                description: The latest value of the annotation fairautoml.dev/run-now that has started a pass.
              retraining:
                properties:
                  schedule:
                    description: The FairAutoMLSchedule.
                    type: string
                  request:
                    description: The same until the version or its traffic changes.
                    type: string
                  message:
                    type: string
                    description: What has come of it.
                required:
                - schedule
                - request
                type: object
                description: What a breach asks of monitor.retrain.
            type: object
