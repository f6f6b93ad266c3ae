AllCops:
  TargetRubyVersion: 2.7
  NewCops: enable
  SuggestExtensions: false

# RSpec's own objects are reached through long chains of calls, which the default limits count as complexity.
Metrics/AbcSize:
  Max: 22
Metrics/CyclomaticComplexity:
  Max: 8
Metrics/MethodLength:
  Max: 12
