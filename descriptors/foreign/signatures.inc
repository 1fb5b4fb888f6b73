// Files that people take for protobuf, and how each is known. A description follows "this is".
//
//   TEXT(start, description)            lower case; white space may come first, and for a space
//   BINARY(offset, bytes, description)  at least four bytes

TEXT("version https://git-lfs", "a Git LFS pointer, not the file itself; fetch that with \"git lfs pull\"")
TEXT("<!doctype html", "an HTML page, not protobuf; the download probably failed or needed a login")
TEXT("<html", "an HTML page, not protobuf; the download probably failed or needed a login")
TEXT("<head", "an HTML page, not protobuf; the download probably failed or needed a login")
TEXT("<body", "an HTML page, not protobuf; the download probably failed or needed a login")
TEXT("<!--", "an HTML or XML page, not protobuf; the download probably failed or needed a login")
TEXT("<?xml", "an XML document, not protobuf; it may be a server's answer to a failed download")
TEXT("404: not found", "a server's \"not found\" answer, not protobuf; the download failed")
TEXT("entry not found", "a server's \"not found\" answer, not protobuf; the download failed")
TEXT("< ir_version", "ONNX's own text syntax, not protobuf; onnx.parser.parse_model reads it")
TEXT("< opset_import", "ONNX's own text syntax, not protobuf; onnx.parser.parse_model reads it")
TEXT("syntax = \"proto", "a .proto schema, not a message; give it as the schema")
TEXT("edition = \"20", "a .proto schema, not a message; give it as the schema")

BINARY(0, "PK\x03\x04", "a zip archive, as Keras (.keras) and PyTorch (.pt, .pth) write, not protobuf")
BINARY(0, "PK\x05\x06", "an empty zip archive, not protobuf")
BINARY(0, "\x89HDF\r\n\x1A\n", "an HDF5 file, as Keras (.h5) writes, not protobuf")
BINARY(4, "\0\0\0\0{\"", "a safetensors file, not protobuf")
BINARY(4, "TFL3", "a TensorFlow Lite (TFLite) model, which is a FlatBuffer, not protobuf")
BINARY(4, "ORTM", "an ONNX Runtime (.ort) model, which is a FlatBuffer, not protobuf")
BINARY(0, "GGUF", "a GGUF model, not protobuf")
BINARY(0, "\x80\x02\x8A\x0A\x6C\xFC\x9C\x46", "a PyTorch pickle, not protobuf")
BINARY(0, "\x93NUMPY", "a NumPy array, not protobuf")
BINARY(0, "PAR1", "a Parquet file, not protobuf")
BINARY(257, "ustar\0", "a tar archive, not protobuf; unpack it first")
BINARY(257, "ustar  \0", "a tar archive, not protobuf; unpack it first")
BINARY(0, "\xFD\x37zXZ\0", "compressed with xz; pipe it through \"xz -dc\"")
BINARY(4, "1AY&SY", "compressed with bzip2; pipe it through \"bzip2 -dc\"")
