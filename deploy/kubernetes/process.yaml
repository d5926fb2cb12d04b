# No probe: a processor has no port, exits when it cannot go on, and waits out an outage, which
# a restart would not cure. Alert on the API's `lag` instead.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: paidonce-process
spec:
  replicas: 2
  minReadySeconds: 20  # A rollout stops at a version that exits soon after it starts.
  selector:
    matchLabels: {app.kubernetes.io/name: paidonce, app.kubernetes.io/component: process}
  template:
    metadata:
      labels: {app.kubernetes.io/name: paidonce, app.kubernetes.io/component: process}
    spec:
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: process
          image: paidonce
          args: [process]
          resources:
            requests: {cpu: 100m, memory: 200Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/paidonce, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            - {name: kafka, mountPath: /secrets/kafka, readOnly: true}
            - {name: database, mountPath: /secrets/database, readOnly: true}
            - {name: sealing, mountPath: /secrets/sealing, readOnly: true}
            - {name: sources, mountPath: /secrets/sources, readOnly: true}
      volumes:
        - {name: config, configMap: {name: paidonce}}
        - {name: tmp, emptyDir: {}}
        - {name: kafka, secret: {secretName: paidonce-kafka, optional: true}}
        - {name: database, secret: {secretName: paidonce-database}}
        - {name: sealing, secret: {secretName: paidonce-sealing}}
        - {name: sources, secret: {secretName: paidonce-sources}}
