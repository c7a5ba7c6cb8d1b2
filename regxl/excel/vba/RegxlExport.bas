' Export copy. SaveCopyAs writes the workbook as it is in memory, and changes neither it nor its file.
Option Explicit
Option Private Module

Private Const FILE_FILTER As String = "Excel Workbook (*.xlsx),*.xlsx,Excel Macro-Enabled Workbook (*.xlsm),*.xlsm"

' Returns the message to show.
Public Function ExportCopy() As String
    Dim book As Workbook, reply As Variant, destination As Variant, snapshotPath As String, errorMessage As String
    Set book = Application.ActiveWorkbook
    If book Is Nothing Then RaiseError "Open a workbook, and enable editing if Excel offers to."
    reply = CallVersionedProcedure("suggest_export_path", Array(book.FullName, Application.DefaultFilePath))
    destination = Application.GetSaveAsFilename(reply(1, 1), FILE_FILTER, 1, "Export copy")
    If VarType(destination) = vbBoolean Then RaiseError "Cancelled."
    reply = CallVersionedProcedure("reserve_snapshot", Array(book.Name))
    snapshotPath = reply(1, 1)
    On Error GoTo Failed
    book.SaveCopyAs snapshotPath
    reply = CallVersionedProcedure("export_snapshot", Array(snapshotPath, destination))
    ExportCopy = reply(1, 1)
Finish:
    On Error GoTo 0
    DeleteTemporaryFile snapshotPath, errorMessage
    Exit Function
Failed:
    errorMessage = "The copy was not written. " & Err.Description
    Resume Finish
End Function
