apiVersion: apps/v1
kind: Deployment
metadata:
  name: scorestream-worker
  labels: {app.kubernetes.io/name: scorestream, app.kubernetes.io/component: worker}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: scorestream, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: scorestream, app.kubernetes.io/component: worker}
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
        - name: worker
          image: scorestream:0.3.0
          args: [worker, --host, 0.0.0.0, --port, "9100"]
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
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 1Gi}
          ports:
            - {name: metrics, containerPort: 9100}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 60
          # A missing server fails readiness only, since a restart would not bring it back.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 10
            periodSeconds: 15
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: scorestream-worker
  labels: {app.kubernetes.io/name: scorestream, app.kubernetes.io/component: worker}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: scorestream, app.kubernetes.io/component: worker}
