' Calls procedures in regxl/excel/bridge.py, and decodes their replies as tables.
Option Explicit
Option Private Module

Public Const ERROR_COMMAND_FAILED As Long = vbObjectError + 513
Public Const ERROR_NO_PYTHON As Long = vbObjectError + 514

Private transport As New RegxlTransport

' Returns the result as a 1-based two-dimensional array. Raises an error if Python reports one or cannot start.
Public Function CallPython(ByVal procedureName As String, ByRef arguments As Variant) As Variant
    Dim reply As Variant
    reply = transport.SendRequest(procedureName, arguments)
    If IsEmpty(reply) Then Err.Raise ERROR_NO_PYTHON, "regxl", transport.StartFailure
    CallPython = DecodeReply(reply)
End Function

' For Compare models, Refresh and Export copy, whose requests change between releases. Python rejects another release's.
Public Function CallVersionedProcedure(ByVal procedureName As String, ByRef arguments As Variant) As Variant
    Dim previousDisplayAlerts As Boolean
    ' With alerts on, a call of over a minute shows "waiting for another application". After an error, RegxlCommand restores them.
    previousDisplayAlerts = Application.DisplayAlerts
    Application.DisplayAlerts = False
    CallVersionedProcedure = CallPython(procedureName & "@{{RIBBON_PROTOCOL}}", arguments)
    Application.DisplayAlerts = previousDisplayAlerts
End Function

Public Sub RaiseError(ByVal message As String)
    Err.Raise ERROR_COMMAND_FAILED, "regxl", message
End Sub

Public Sub ClearStartFailure()
    transport.StartFailure = ""
End Sub

' A reply is its height, its width and its cells; or 0, 0 and an error message. Numbers are Doubles, so a Long is an error.
Private Function DecodeReply(ByRef reply As Variant) As Variant
    Dim table() As Variant, rowIndex As Long, columnIndex As Long, position As Long
    If reply(0) = 0 Then RaiseError reply(2)
    ReDim table(1 To reply(0), 1 To reply(1))
    position = 2
    For rowIndex = 1 To reply(0)
        For columnIndex = 1 To reply(1)
            If VarType(reply(position)) = vbLong Then
                table(rowIndex, columnIndex) = CVErr(reply(position))
            Else
                table(rowIndex, columnIndex) = reply(position)
            End If
            position = position + 1
        Next columnIndex
    Next rowIndex
    DecodeReply = table
End Function
