# From the checkout: docker build --file deploy/Dockerfile --tag tradememory .
FROM python:3.11-slim
WORKDIR /opt/source
COPY pyproject.toml constraints.txt README.md ./
COPY audit audit
COPY memory memory
COPY tradememory_site tradememory_site
COPY static static
COPY templates templates
RUN pip install --no-cache-dir --constraint constraints.txt ".[postgres]"
RUN install -d -m 700 -o nobody /data
USER nobody
WORKDIR /data
ENV TRADEMEMORY_HOME=/data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=5m CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1:8000'); c.request('GET', '/ready'); assert c.getresponse().status == 200"]
CMD ["tradememory", "serve", "--host", "0.0.0.0", "--port", "8000"]
