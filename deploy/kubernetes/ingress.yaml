# The only role to expose to the internet. It gets no database secret and no API token.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: paidonce-ingress
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: paidonce, app.kubernetes.io/component: ingress}
  template:
    metadata:
      labels: {app.kubernetes.io/name: paidonce, app.kubernetes.io/component: ingress}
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
        - name: ingress
          image: paidonce
          args: [ingress]
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # Keeps serving until the Service has stopped sending requests here.
            preStop:
              exec: {command: [sleep, "5"]}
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
            - {name: sealing, mountPath: /secrets/sealing, readOnly: true}
            - {name: sources, mountPath: /secrets/sources, readOnly: true}
      volumes:
        - {name: config, configMap: {name: paidonce}}
        - {name: tmp, emptyDir: {}}
        - {name: kafka, secret: {secretName: paidonce-kafka, optional: true}}
        - {name: sealing, secret: {secretName: paidonce-sealing}}
        - {name: sources, secret: {secretName: paidonce-sources}}
---
apiVersion: v1
kind: Service
metadata:
  name: paidonce-ingress
spec:
  selector: {app.kubernetes.io/name: paidonce, app.kubernetes.io/component: ingress}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: paidonce-ingress
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: paidonce, app.kubernetes.io/component: ingress}
