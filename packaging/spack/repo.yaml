repo:
  namespace: geokos
