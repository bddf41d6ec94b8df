"""What a trace records: types, expressions, buffers, statements and the function that holds them.

It imports only `_support`. Its operators reach the running trace through `recorder.Recorder`.
"""
