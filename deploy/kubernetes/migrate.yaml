# Creates the topics, migrates the database and stores Prometheus's key. It is safe to repeat.
apiVersion: batch/v1
kind: Job
metadata:
  name: scorestream-migrate
  labels: {app.kubernetes.io/name: scorestream, app.kubernetes.io/component: migrate}
spec:
  backoffLimit: 4
  ttlSecondsAfterFinished: 3600
  template:
    metadata:
      labels: {app.kubernetes.io/name: scorestream, app.kubernetes.io/component: migrate}
    spec:
      restartPolicy: Never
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
      initContainers:
        - name: init
          image: scorestream:0.3.0
          args: [init]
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
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
      containers:
        - name: prometheus-key
          image: scorestream:0.3.0
          args: [keys, create, --role, admin, --name, prometheus, --token-env, PROMETHEUS_TOKEN]
          env:
            - {name: SCORESTREAM_CONFIG, value: /etc/scorestream/scorestream.toml}
            - {name: SCORESTREAM_JSON_LOGS, value: "true"}
            - name: PROMETHEUS_TOKEN
              valueFrom:
                secretKeyRef: {name: scorestream-prometheus, key: token}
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
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
