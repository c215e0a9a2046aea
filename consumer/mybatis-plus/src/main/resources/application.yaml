bloom-guard:
  sharing: redis
