sources = [
  'compressed_file.cc',
  'decompress.cc',
  'errand.cc',
  'file_system.cc',
  'http_connection.cc',
  'http_file_system.cc',
  'http_response.cc',
  'input_stream.cc',
  'io_threads.cc',
  'lines.cc',
  'local_file.cc',
  'new_file.cc',
  'open_input.cc',
  'paths.cc',
  'records.cc',
  'remote_range.cc',
  'remote_stream.cc',
  'striped_reader.cc',
  'transcode.cc',
  'whole_files.cc',
]

vector_sources = [
  'marks.cc',
]
