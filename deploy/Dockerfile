FROM python:3.12-slim
COPY requirements.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt
COPY . /src
RUN pip install --no-cache-dir --no-deps /src && useradd --system plothole && install -d -o plothole /data
USER plothole
ENV PLOTHOLE_HOME=/data
VOLUME /data
EXPOSE 8000
CMD ["plothole", "serve", "--host", "0.0.0.0"]
