# Creates or upgrades the tables and the topics. A role that starts before this has finished exits
# and is started again.
apiVersion: batch/v1
kind: Job
metadata:
  name: paidonce-migrate
spec:
  backoffLimit: 6
  ttlSecondsAfterFinished: 600
  template:
    metadata:
      labels: {app.kubernetes.io/name: paidonce, app.kubernetes.io/component: migrate}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: migrate
          image: paidonce
          args: [migrate]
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
      volumes:
        - {name: config, configMap: {name: paidonce}}
        - {name: tmp, emptyDir: {}}
        - {name: kafka, secret: {secretName: paidonce-kafka, optional: true}}
        - {name: database, secret: {secretName: paidonce-database}}
