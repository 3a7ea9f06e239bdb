apiVersion: apps/v1
kind: Deployment
metadata:
  name: scorestream-api
  labels: {app.kubernetes.io/name: scorestream, app.kubernetes.io/component: api}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: scorestream, app.kubernetes.io/component: api}
  template:
    metadata:
      labels: {app.kubernetes.io/name: scorestream, app.kubernetes.io/component: api}
    spec:
      terminationGracePeriodSeconds: 35
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: settings
          configMap: {name: scorestream}
        - name: tmp
          emptyDir: {}
      containers:
        - name: api
          image: scorestream:0.3.0
          args: [serve, --host, 0.0.0.0, --port, "8000"]
          env:
            - {name: SCORESTREAM_CONFIG, value: /etc/scorestream/scorestream.toml}
            - {name: SCORESTREAM_JSON_LOGS, value: "true"}
          envFrom:
            - secretRef: {name: scorestream}
          volumeMounts:
            - {name: settings, mountPath: /etc/scorestream, readOnly: true}
            - {name: tmp, mountPath: /tmp}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 512Mi}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          # A missing server fails readiness only, since a restart would not bring it back.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
            periodSeconds: 15
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: scorestream-api
  labels: {app.kubernetes.io/name: scorestream, app.kubernetes.io/component: api}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: scorestream, app.kubernetes.io/component: api}
---
apiVersion: v1
kind: Service
metadata:
  name: scorestream-api
  labels: {app.kubernetes.io/name: scorestream, app.kubernetes.io/component: api}
spec:
  selector: {app.kubernetes.io/name: scorestream, app.kubernetes.io/component: api}
  ports:
    - {name: http, port: 80, targetPort: http}
