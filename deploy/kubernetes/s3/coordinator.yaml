apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kiln-coordinator
spec:
  template:
    spec:
      containers:
        - name: coordinator
          envFrom:
            - secretRef: {name: kiln-bucket}
          env:
            # What the bucket may hold. The volume then has only the databases.
            - {name: KILN_STORE_GB, value: "1000"}
