version: v2
modules:
  - path: proto
    excludes: [proto/drafts]
