# From the top of the checkout: docker build -f deploy/Dockerfile -t handrail .
FROM python:3.11-slim AS build
WORKDIR /source
RUN python -m venv /opt/handrail
COPY requirements.txt .
RUN /opt/handrail/bin/pip install --no-cache-dir --no-deps -r requirements.txt
COPY pyproject.toml README.md ./
COPY governance governance
COPY inbox inbox
COPY ladder ladder
COPY static static
COPY templates templates
RUN /opt/handrail/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home handrail && install -d -o handrail -m 700 /data
COPY --from=build /opt/handrail /opt/handrail
ENV PATH=/opt/handrail/bin:$PATH HANDRAIL_HOME=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["handrail"]
CMD ["web", "--host", "0.0.0.0"]
